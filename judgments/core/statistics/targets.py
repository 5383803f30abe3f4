"""Testing an error rate against its target, and how many labels that takes.

Counts may be fractional, because related cases are worth less than one label each.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, ndtri

from judgments.core.statistics.arrays import Bools, Floats

# Advice on sample size aims to succeed four times out of five.
POWER = 0.8


@dataclass(frozen=True)
class Advice:
    """What it would take to certify. `more_labels` counts new groups, and is None for other outlooks."""

    outlook: Literal["more_labels", "too_few_to_tell", "out_of_reach"]
    more_labels: int | None = None

    def __str__(self) -> str:
        if self.outlook == "more_labels":
            return f"about {self.more_labels:,} more labels"
        if self.outlook == "too_few_to_tell":
            return "too few labels to tell"
        return "out of reach for this backend"


def p_values(cases: ArrayLike, mistakes: ArrayLike, target: float) -> Floats:
    """The chance of so few mistakes if the true rate were the target."""
    right = np.subtract(cases, mistakes)
    return np.where(right > 0, betainc(right, np.add(mistakes, 1), 1 - target), 1.0)


def cases_needed(cases: Floats | float, mistakes: Floats, target: float, delta: float) -> Floats:
    """The cases that a test at `delta` needs if the rate stays as seen; infinite if it is too high."""
    seen = (mistakes + 0.5) / (cases + 1)
    spread = ndtri(1 - delta) * math.sqrt(target * (1 - target)) + ndtri(POWER) * np.sqrt(seen * (1 - seen))
    with np.errstate(divide="ignore"):
        return np.where(seen < target, (spread / (target - seen)) ** 2, np.inf)


def clearly_misses(cases: Floats | float, mistakes: Floats, target: float, delta: float) -> Bools:
    """Where even the lower bound on the rate reaches the target."""
    return np.asarray((mistakes > 0) & (betaincinv(mistakes, cases - mistakes + 1, delta) >= target))


def advise(groups: int, totals: Floats, hopeless: Bools) -> Advice:
    """Advice from the total of groups that each candidate threshold needs, and whether it clearly misses."""
    # A total that is already in hand has just been tried, and did not certify.
    promising = totals[np.isfinite(totals) & (totals > groups)]
    if len(promising):
        return Advice("more_labels", max(math.ceil(round(promising.min(), 6)) - groups, 1))
    return Advice("out_of_reach" if hopeless.all() else "too_few_to_tell")
