"""Related cases carry less evidence than unrelated ones, so they are counted by group."""

import numpy as np

from judgments.core.statistics.arrays import Bools, Floats, Groups, Integers

# Fewer groups than this are outliers, whose size says little about the groups still to come.
FEW_GROUPS = 10


def group_codes(groups: Groups, items: int) -> Integers:
    """Renumber the groups from 0 without gaps."""
    if groups is None or not items:
        return np.arange(items)
    if groups.min() >= 0 and groups.max() < 4 * items:  # Counting is much quicker than sorting.
        return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
    return np.unique(groups, return_inverse=True)[1]


def equal_group_weights(codes: Integers) -> Floats:
    """Weights that add up to 1 in every group."""
    return 1 / np.bincount(codes)[codes]


def count_groups(groups: Groups, items: int) -> int:
    return int(group_codes(groups, items).max(initial=-1)) + 1


def cases_worth(groups: Groups, items: int, limit: float) -> float:
    """How many unrelated items these are worth, for testing a rate over items against a limit.

    Mistakes may come a whole group at a time, and from the largest groups. So the items are counted in
    groups of the size at which the largest hold the limit's share of them, or of Kish's size if that is larger.
    """
    if not items:
        return 0
    sizes = np.sort(np.bincount(group_codes(groups, items)))[::-1]
    rank = max(int(np.searchsorted(np.cumsum(sizes), limit * items)), FEW_GROUPS - 1)
    return float(items / max(np.square(sizes).sum() / items, sizes[min(rank, len(sizes) - 1)]))


def shuffled_codes(groups: Groups, scores: Floats, labels: Bools | bool = False) -> Integers:
    """Number the groups in a pseudo-random order that depends only on what they contain.

    Folds and redraws made from these codes are the same whatever the order of the rows or the groups' names.
    """
    codes = group_codes(groups, len(scores))
    fingerprints = np.zeros(codes.max(initial=-1) + 1, dtype=np.uint64)
    np.add.at(fingerprints, codes, _scramble(scores, labels))
    ranks = np.empty(len(fingerprints), dtype=np.int64)
    ranks[np.argsort(fingerprints)] = np.arange(len(fingerprints))
    return ranks[codes]


def jackknife_variance(totals: Floats, sizes: Floats) -> float:
    """The variance of sum(totals) / sum(sizes), from leaving out each of two or more groups in turn."""
    total, size, count = totals.sum(), sizes.sum(), len(sizes)
    shifts = (total - totals) / (size - sizes) - total / size
    return float((count - 1) / count * np.square(shifts).sum())


def _scramble(scores: Floats, labels: Bools | bool) -> Integers:
    """SplitMix64 over the bits of each score, seeded by its label."""
    seeds = np.uint64(0x9E3779B97F4A7C15) >> np.asarray(labels, dtype=np.uint64)
    bits: Integers = scores.astype(np.float64).view(np.uint64) + seeds
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)
