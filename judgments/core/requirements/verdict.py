"""All that is kept of one evaluation. The conclusion is not: it is derived on each read."""

from collections.abc import Iterable
from typing import Any

import msgspec

from judgments.core.areas.requirements.opinion import Conclusion, Opinion, Status, conclude, tally
from judgments.core.areas.requirements.roster import Requirement, RosterMode, UnjudgedLine
from judgments.core.backends.base import BackendSpec
from judgments.core.decisions import Failure
from judgments.core.errors import InputError
from judgments.core.questions import Answer
from judgments.core.requirements.panels import CASCADE, MAX_SEATS, RULE_TITLES, Panel
from judgments.core.telemetry import StandIn
from judgments.core.thresholds import Thresholds


class Jury(msgspec.Struct, frozen=True):
    """Who judges: one backend, a panel of several, or several without a panel, which is a cascade."""

    backends: list[BackendSpec]
    panel: Panel | None = None

    @classmethod
    def of(cls, backends: list[BackendSpec], rule: str | None = None, weights: Iterable[float] = ()) -> "Jury":
        names, weights = [backend.name for backend in backends], tuple(weights)
        if not 1 <= len(names) <= MAX_SEATS:
            raise InputError(f"Choose from one to {MAX_SEATS} backends.")
        if len(set(names)) < len(names):
            raise InputError("Two backends have the same name. Name each, as in NAME=SPEC.")
        if any(backend.is_baseline for backend in backends):
            raise InputError("The baseline reads no evidence, so it cannot judge. Choose another backend.")
        if rule not in RULE_TITLES and (rule or len(names) > 1):
            raise InputError(
                f"Say how the backends are joined, with one of the rules {', '.join(RULE_TITLES)}."
            )
        if weights and rule != "weighted":
            raise InputError("Weights belong to the weighted rule.")
        if rule in (None, CASCADE) or len(names) == 1:
            return cls(backends)
        # Only a NOT_APPLICABLE that the requirement permits gets as far as the vote.
        panel = msgspec.convert({"rule": rule, "weights": weights, "on_not_applicable": "exclude"}, Panel)
        panel.check(len(backends))
        return cls(backends, panel)

    def __str__(self) -> str:
        names = [backend.name for backend in self.backends]
        return f"{self.panel.rule} of {', '.join(names)}" if self.panel else " then ".join(names)


class Invocation(msgspec.Struct, frozen=True, kw_only=True):
    """One entry into a backend, however many requirements it answered. None is unknown."""

    id: str
    backend: str
    model: str | None = None
    request_sha256: str | None = None
    answers: dict[str, Answer] = {}
    text: str | None = None
    raw: str | None = None
    failure: Failure | None = None
    workflow: dict[str, Any] | None = None
    tries: int = 1
    elapsed_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class Attempt(msgspec.Struct, frozen=True):
    """One backend's opinion on one requirement."""

    backend: str
    judgment: Opinion
    # What the backend said, where that was refused and `judgment` counts in its place.
    refused: Opinion | None = None


class Member(msgspec.Struct, frozen=True):
    requirement: Requirement
    judgment: Opinion
    attempts: list[Attempt]

    @property
    def invocation_ids(self) -> list[str]:
        judgments = [self.judgment, *(attempt.judgment for attempt in self.attempts)]
        return list(dict.fromkeys(id for judgment in judgments for id in judgment.invocation_ids))


class Total(msgspec.Struct, frozen=True):
    """A sum over the invocations that report the quantity; None if none does."""

    value: float | None
    invocations: int


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    # The roster, in order.
    members: list[Member]
    invocations: list[Invocation]
    observations: list[str] = []
    # The lines of the document that belong to no requirement.
    not_judged: list[UnjudgedLine] = []
    # These three are None in an imported verdict.
    thresholds: Thresholds | None = None
    jury: Jury | None = None
    mode: RosterMode | None = None
    # Set where the answers are no evidence about the work.
    stand_in: StandIn | None = None
    elapsed_ms: float | None = None

    @property
    def statuses(self) -> dict[str, Status]:
        return {member.requirement.id: member.judgment.status for member in self.members}

    @property
    def conclusion(self) -> Conclusion:
        return conclude(self.statuses.values())

    @property
    def tally(self) -> str:
        return tally(self.statuses.values())

    @property
    def not_asked(self) -> dict[str, list[str]]:
        """By requirement, the judges that a cascade never reached."""
        names = [backend.name for backend in self.jury.backends] if self.jury else []
        skipped = {member.requirement.id: names[len(member.attempts) :] for member in self.members}
        return {id: judges for id, judges in skipped.items() if judges}

    @property
    def usage(self) -> dict[str, Total]:
        """Each invocation counts once, however many members point to it."""
        totals = {}
        for quantity in ("input_tokens", "output_tokens", "cost_usd"):
            known = [value for call in self.invocations if (value := getattr(call, quantity)) is not None]
            totals[quantity] = Total(sum(known) if known else None, len(known))
        return totals
