"""The figures that reports, certificates, policies and gates share, as types that load without NumPy."""

from dataclasses import dataclass
from typing import Literal

import msgspec

GateState = Literal["open", "failing", "collecting"]


@dataclass(frozen=True)
class Rate:
    """k of n. With nothing in the denominator there is neither a value nor an interval."""

    k: int
    n: int
    value: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class GateRate:
    state: GateState
    errors: int
    reviews: int
    limit: float
    lower: float
    upper: float
    # The fewest further reviews of this rate's actions, all without a mistake, that would open it.
    further_reviews: int | None
    # What it takes to open with no error at all.
    fewest_reviews: int


class ItemFigures(msgspec.Struct, kw_only=True):
    """The five counts from `correct` to `errors` add up to `labelled`."""

    labelled: int
    unlabelled: int
    correct: int
    mistakes: int
    abstained: int
    skipped: int
    errors: int
    # Of the correct answers and mistakes, those that mean "send to a person". They are not coverage.
    handed_off: int = 0
    accuracy: float | None
    coverage: float | None
    enforced_error: float | None
    # These three are None unless a guard is judged.
    false_approvals: int | None = None
    false_blocks: int | None = None
    by_fallback: dict[str, int] | None = None
    rates: dict[str, Rate]


class ScoreFigures(msgspec.Struct, kw_only=True):
    scored: int
    brier: float | None
    multiclass_brier: float | None
    ece: float | None
    auroc: float | None
    augrc: float | None
