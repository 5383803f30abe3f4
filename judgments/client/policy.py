"""The policy in force for one purpose: the last one that Evalsite served, over what the caller configured."""

from dataclasses import dataclass
from functools import cached_property

from judgments.core.areas import area_of
from judgments.core.areas.base import Area
from judgments.core.decisions import Mode
from judgments.core.rule import Rule
from judgments.core.telemetry import ServedPolicy
from judgments.core.thresholds import Fallback, Thresholds


@dataclass(frozen=True)
class Policy:
    """A decision reads one of these from start to end, so a refresh cannot change it halfway."""

    mode: Mode
    version: str
    area: Area
    thresholds: Thresholds
    fallback: Fallback
    # The kind of item that the thresholds apply to; None for the area's headline kinds.
    kind: str | None = None
    served_model: str | None = None
    # The version that was signed off, where the caller's own settings make another.
    signed_version: str | None = None
    # True if Evalsite may be enforcing the purpose, and there is no telling under which policy.
    is_unknown: bool = False

    @cached_property
    def rule(self) -> Rule:
        return self.area.rule(self.thresholds, self.kind, self.fallback)

    def under(self, served: ServedPolicy) -> "Policy":
        if served.definition is None:
            # The questions are the caller's own, so only the caller can say which version they are.
            version, area, thresholds = self.version, self.area, self.thresholds
        else:
            version, area = served.version or self.version, area_of(served.definition)
            thresholds = served.thresholds or Thresholds()
        fallback = served.fallback or (served.definition or self).fallback
        signed = served.version if served.mode == Mode.ENFORCE and served.version != version else None
        return Policy(
            served.mode, version, area, thresholds, fallback, served.kind, served.served_model, signed
        )
