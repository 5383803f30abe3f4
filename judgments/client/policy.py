"""The policy in force for one purpose: the last one that Evalsite served, over what the caller configured."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from judgments.core.areas import area_of
from judgments.core.areas.base import Area
from judgments.core.decisions import Decision, Mode
from judgments.core.rule import Rule
from judgments.core.telemetry import HALTED_VERSION, ServedPolicy, SignedBackend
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
    # True while a broken limit sends everything to the fallback.
    is_halted: bool = False
    # After a promotion: how the new model was asked, and the policy that stays signed beside this one.
    backend: SignedBackend | None = None
    previous: "Policy | None" = None

    @cached_property
    def rule(self) -> Rule:
        return self.area.rule(self.thresholds, self.kind, self.fallback)

    @property
    def in_force(self) -> list["Policy"]:
        return [self, self.previous] if self.previous else [self]

    @property
    def model_names(self) -> set[str]:
        """What its model answers as, and what it was asked for as."""
        return {name for name in (self.served_model, self.backend and self.backend.model) if name}

    def covers(self, decision: Decision) -> bool:
        """False if the policy was made for a model other than one that answered."""
        models = {reply.model or "" for reply in decision.replies.values() if not reply.failure}
        return self.served_model is None or models <= {self.served_model}

    def changed(self, **changes: Any) -> "Policy":
        return replace(self, previous=self.previous and replace(self.previous, **changes), **changes)

    def under(self, served: ServedPolicy) -> "Policy":
        if served.suspended:
            return self.under(served.suspended).changed(version=HALTED_VERSION, is_halted=True)
        if served.definition is None:
            # The questions are the caller's own, so only the caller can say which version they are.
            version, area, thresholds = self.version, self.area, self.thresholds
        else:
            version, area = served.version or self.version, area_of(served.definition)
            thresholds = served.thresholds_by_class or served.thresholds or Thresholds()
        fallback = served.fallback or (served.definition or self).fallback
        signed = served.version if served.mode == Mode.ENFORCE and served.version != version else None
        return Policy(
            served.mode,
            version,
            area,
            thresholds,
            fallback,
            served.kind,
            served.served_model,
            signed,
            backend=served.backend,
            previous=self.under(served.previous) if served.previous else None,
        )
