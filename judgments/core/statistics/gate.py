"""Bounds on an error rate that hold at every review at once, so that the gate may be looked at any time."""

import math
from bisect import bisect_left
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from judgments.core.figures import GateRate
from judgments.core.limits import check_shares
from judgments.core.statistics.arrays import Bools
from judgments.core.statistics.floors import DELTA

# Each is a bet that the true rate is this fraction of the one under test (Robbins' method of mixtures).
BETS = np.arange(10) / 10
BISECTIONS = 45


def attempt_delta(attempt: int) -> float:
    """The share of delta for attempt 1, 2, 3... All the attempts together never spend more than delta."""
    return DELTA / (attempt * (attempt + 1))


@lru_cache(maxsize=4096)
def assess(
    errors: int, reviews: int, limit: float, delta: float, *, unsure: int = 0, distinct: int | None = None
) -> GateRate:
    """One rate against its limit. `errors` includes the `unsure` reviews, which alone never fail a gate.

    A bound on repeats says nothing of other traffic, so opening takes `fewest_reviews` that are `distinct`.
    """
    check_shares(limit=limit, delta=delta)
    lower, upper = lower_bound(errors - unsure, reviews, delta), upper_bound(errors, reviews, delta)
    fewest = further_clean_reviews(0, 0, limit, delta)
    if lower > limit:
        return GateRate("failing", errors, reviews, limit, lower, upper, None, fewest)
    lacking = 0 if distinct is None else fewest - distinct
    further = max(further_clean_reviews(errors, reviews, limit, delta), lacking)
    return GateRate("collecting" if further else "open", errors, reviews, limit, lower, upper, further, fewest)


def upper_bound(errors: int, reviews: int, delta: float) -> float:
    """The lowest rate that the reviews rule out, or 1 if they rule out none."""
    if not 0 <= errors <= reviews:
        raise ValueError(f"{errors} of {reviews} is not a rate")
    # Bisecting by hand ends on the safe side of the root, and spares a page the import of scipy.optimize.
    possible, ruled_out = 0.0, 1.0
    for _ in range(BISECTIONS):
        middle = (possible + ruled_out) / 2
        if rules_out(errors, reviews, middle, delta):
            ruled_out = middle
        else:
            possible = middle
    return ruled_out


def lower_bound(errors: int, reviews: int, delta: float) -> float:
    return 1 - upper_bound(reviews - errors, reviews, delta)


def further_clean_reviews(errors: int, reviews: int, limit: float, delta: float) -> int:
    def opens(further: int) -> bool:
        return bool(rules_out(errors, reviews + further, limit, delta))

    enough = 1
    while not opens(enough):
        enough *= 2
    return bisect_left(range(enough), True, key=opens)


def rules_out(errors: ArrayLike, reviews: ArrayLike, rate: float, delta: float) -> Bools:
    """Whether the evidence against a true rate this high has reached 1 / delta. Counts may be arrays."""
    errors, reviews = np.expand_dims(errors, -1), np.expand_dims(reviews, -1)
    log_winnings = xlogy(errors, BETS) - reviews * np.log1p(-rate * (1 - BETS))
    return np.asarray(np.logaddexp.reduce(log_winnings, axis=-1) >= math.log(len(BETS) / delta))
