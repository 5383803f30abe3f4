"""What a judge says about one requirement, and the table that concludes from many."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import Self

import msgspec


class Status(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    # The question applies, but could not be settled.
    ABSTAIN = "ABSTAIN"
    NOT_APPLICABLE = "NOT_APPLICABLE"
    # The judge broke, which says nothing about the work.
    ERROR = "ERROR"


class Conclusion(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    INCONCLUSIVE = "INCONCLUSIVE"
    NOT_APPLICABLE = "NOT_APPLICABLE"

    @property
    def status(self) -> Status:
        """The collective status of a roster that concludes this."""
        return Status.ABSTAIN if self == Conclusion.INCONCLUSIVE else Status(self.value)


class Opinion(msgspec.Struct, frozen=True, omit_defaults=True):
    status: Status
    reasoning: str
    reason_code: str | None = None
    # A decision model's P(the requirement is met).
    probability: float | None = None
    # The opinions on the parts, by id.
    checks: dict[str, "Opinion"] = {}
    invocation_ids: list[str] = []

    @classmethod
    def error(cls, reason_code: str, reasoning: str) -> Self:
        return cls(Status.ERROR, reasoning, reason_code)


def conclude(statuses: Iterable[Status]) -> Conclusion:
    """One FAIL fails a roster. Otherwise, one requirement that is not settled leaves it inconclusive."""
    present = set(statuses)
    if not present:
        raise ValueError("An empty roster has no conclusion.")
    if Status.FAIL in present:
        return Conclusion.FAIL
    if present & {Status.ERROR, Status.ABSTAIN}:
        return Conclusion.INCONCLUSIVE
    return Conclusion.PASS if Status.PASS in present else Conclusion.NOT_APPLICABLE


def conclude_all_of(statuses: Iterable[Status]) -> Conclusion:
    """A requirement made of required parts: a part that does not apply leaves it unresolved."""
    return conclude(Status.ABSTAIN if status == Status.NOT_APPLICABLE else status for status in statuses)


def tally(statuses: Iterable[Status]) -> str:
    """As in “3 PASS, 1 FAIL”."""
    counts = Counter(statuses)
    return ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
