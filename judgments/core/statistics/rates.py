"""Rates with their 95% intervals, and percentiles."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, stdtrit

from judgments.core.figures import Rate as Rate
from judgments.core.statistics.arrays import Bools, Floats, Groups, Integers
from judgments.core.statistics.groups import group_codes, jackknife_variance


def rate(k: int, n: int) -> Rate:
    """A rate over unrelated items, with its Clopper-Pearson interval."""
    k, n = int(k), int(n)
    if not 0 <= k <= n:
        raise ValueError(f"{k} of {n} is not a rate")
    return Rate(k, n, k / n, _clopper_pearson(k / n, n)) if n else Rate(0, 0, None, None)


def grouped_rate(hits: Bools, groups: Groups = None) -> Rate:
    """The share of items that are hits, with an interval that allows for related items."""
    if groups is None:
        return rate(int(np.count_nonzero(hits)), len(hits))
    codes = group_codes(groups, len(hits))
    return rate_of_group_counts(np.bincount(codes, weights=hits), np.bincount(codes))


def rate_of_group_counts(hits: Integers | Floats, sizes: Integers) -> Rate:
    """`grouped_rate` from each group's hits and size (Korn-Graubard). Empty groups are ignored."""
    k, n = int(hits.sum()), int(sizes.sum())
    filled = sizes > 0
    if np.count_nonzero(filled) == n:
        return rate(k, n)
    worth = _effective_size(hits[filled].astype(float), sizes[filled].astype(float))
    return Rate(k, n, k / n, _clopper_pearson(k / n, worth))


def percentiles(values: Floats, levels: Sequence[int] = (50, 95, 99)) -> list[float | None]:
    """Nearest-rank percentiles, so each is a value that occurred. NaN stands for an unknown value."""
    known = values[~np.isnan(values)]
    if not len(known):
        return [None] * len(levels)
    # Whole numbers, because 0.07 * 100 rounds up to the wrong rank.
    places = [max((level * len(known) + 99) // 100, 1) - 1 for level in levels]
    return [float(value) for value in np.partition(known, places)[places]]


def _effective_size(hits: Floats, sizes: Floats) -> float:
    """The number of unrelated items that would tell as much as these groups."""
    n = float(sizes.sum())
    if_all_copies = n**2 / float(np.square(sizes).sum())
    variance = jackknife_variance(hits, sizes) if len(sizes) > 1 else 0
    if not variance:
        return if_all_copies
    share = hits.sum() / n
    few_groups_penalty = (1.96 / stdtrit(len(sizes) - 1, 0.975)) ** 2
    return float(np.clip(share * (1 - share) / variance * few_groups_penalty, if_all_copies, n))


def _clopper_pearson(share: float, n: float) -> tuple[float, float]:
    k = share * n
    low = betaincinv(k, n - k + 1, 0.025) if share > 0 else 0
    high = betaincinv(k + 1, n - k, 0.975) if share < 1 else 1
    return float(low), float(high)
