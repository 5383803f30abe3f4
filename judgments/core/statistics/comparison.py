"""Is the gap between two backends on the same cases real?"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import gammaln, stdtrit

from judgments.core.statistics.arrays import Bools, Floats, Groups, Integers
from judgments.core.statistics.groups import group_codes, jackknife_variance

SIGNIFICANCE = 0.05
# Five groups that all favour one side do so by chance once in 16 times, which is above SIGNIFICANCE.
MIN_DIFFERING_GROUPS = 6
# Smaller p-values drown in the rounding of the convolution, and are reported as this.
SMALLEST_P_VALUE = 1e-12

Reason = Literal["no_data", "too_few_differing_groups", "no_difference_shown", "difference_shown"]


@dataclass(frozen=True)
class Comparison:
    """A's rate minus B's. The winner is the side with the higher rate, named only on enough evidence."""

    n: int
    groups: int
    differing_groups: int
    only_a: int
    only_b: int
    difference: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    winner: Literal["a", "b"] | None = None
    reason: Reason = "no_data"


def compare(a: Bools, b: Bools, groups: Groups = None) -> Comparison:
    """Compare a good outcome, such as being correct, item by item. A failed answer is False."""
    if len(a) != len(b):
        raise ValueError("Both sides must be scored on the same items")
    if not len(a):
        return Comparison(n=0, groups=0, differing_groups=0, only_a=0, only_b=0)
    leads = a.astype(float) - b
    codes = group_codes(groups, len(a))
    group_leads = np.bincount(codes, weights=leads).astype(np.int64)
    p_value = sign_flip_p_value(group_leads)
    comparison = Comparison(
        n=len(a),
        groups=len(group_leads),
        differing_groups=int(np.count_nonzero(group_leads)),
        only_a=int(np.count_nonzero(leads > 0)),
        only_b=int(np.count_nonzero(leads < 0)),
        difference=float(leads.mean()),
        interval=_interval(group_leads, np.bincount(codes)),
        p_value=p_value,
    )
    return _conclude(comparison, p_value)


def holm_adjusted(family: Sequence[Comparison]) -> list[Comparison]:
    """The same comparisons in the same order, with winners that allow for how many were made."""
    tested = sorted((each.p_value, place) for place, each in enumerate(family) if each.p_value is not None)
    adjusted, highest = list(family), 0.0
    for rank, (p_value, place) in enumerate(tested):
        highest = max(highest, min(p_value * (len(tested) - rank), 1.0))
        adjusted[place] = _conclude(family[place], highest)
    return adjusted


def sign_flip_p_value(leads: Integers) -> float:
    """The exact chance of a total lead this large, either way, if each group's sign were a coin toss."""
    sizes = np.abs(leads[leads != 0])
    lead = abs(int(leads.sum()))
    if not lead:
        return 1.0
    hoeffding_bound = 2 * math.exp(-(lead**2) / (2 * np.square(sizes, dtype=float).sum()))
    if hoeffding_bound < SMALLEST_P_VALUE:
        return SMALLEST_P_VALUE
    trailing_total = (int(sizes.sum()) - lead) // 2
    p_value = 2 * _chances_of_totals(sizes)[: trailing_total + 1].sum()
    return float(np.clip(round(p_value, 14), SMALLEST_P_VALUE, 1))


def _conclude(comparison: Comparison, adjusted_p_value: float) -> Comparison:
    undecided = replace(comparison, adjusted_p_value=adjusted_p_value, winner=None)
    if comparison.differing_groups < MIN_DIFFERING_GROUPS:
        return replace(undecided, reason="too_few_differing_groups")
    low, high = comparison.interval or (-1, 1)
    if low <= 0 <= high or adjusted_p_value > SIGNIFICANCE:
        return replace(undecided, reason="no_difference_shown")
    return replace(undecided, winner="a" if low > 0 else "b", reason="difference_shown")


def _interval(leads: Integers, sizes: Integers) -> tuple[float, float]:
    # Two phantom groups that lean opposite ways keep the interval honest when few real ones differ.
    mean_size = float(sizes.mean())
    lean = max(1, mean_size / 2)
    all_leads, all_sizes = np.r_[leads, lean, -lean], np.r_[sizes, mean_size, mean_size]
    centre = all_leads.sum() / all_sizes.sum()
    margin = stdtrit(len(all_sizes) - 1, 0.975) * math.sqrt(jackknife_variance(all_leads, all_sizes))
    return float(max(centre - margin, -1)), float(min(centre + margin, 1))


def _chances_of_totals(sizes: Integers) -> Floats:
    """The distribution of the sum of a random half of `sizes`. Merging the shortest first keeps it quick."""
    distinct, counts = np.unique(sizes, return_counts=True)
    parts = map(_scaled_binomial, distinct.tolist(), counts.tolist())
    queue = [(len(part), serial, part) for serial, part in enumerate(parts)]
    heapq.heapify(queue)
    while len(queue) > 1:
        (_, serial, first), (_, _, second) = heapq.heappop(queue), heapq.heappop(queue)
        merged = _convolve(first, second)
        heapq.heappush(queue, (len(merged), serial, merged))
    return queue[0][2]


def _scaled_binomial(size: int, count: int) -> Floats:
    heads = np.arange(count + 1)
    log_ways = -gammaln(heads + 1) - gammaln(count - heads + 1)
    chances = np.zeros(size * count + 1)
    chances[::size] = np.exp(log_ways - log_ways.max())
    return np.asarray(chances / chances.sum())


def _convolve(first: Floats, second: Floats) -> Floats:
    length = len(first) + len(second) - 1
    padded = next_fast_len(length, real=True)
    return np.asarray(irfft(rfft(first, padded) * rfft(second, padded), padded)[:length])
