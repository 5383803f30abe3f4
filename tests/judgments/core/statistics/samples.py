"""Seeded answers that several test modules share."""

import numpy as np

SEEDS = range(8)
SCORES = np.array([1, 1, 1, 0.9, 0.9, 0.8, 0.8, 0.6])
CORRECT = np.array([1, 1, 0, 1, 1, 1, 0, 0], dtype=bool)


def answers(seed, count=600, shape=(12, 1), groups=300):
    """Calibrated scores, outcomes and uneven groups. Odd seeds give ties, even ones unrounded scores."""
    random = np.random.default_rng(seed)
    scores = random.beta(*shape, count).round(2 if seed % 2 else 9)
    return scores, random.random(count) < scores, random.integers(0, groups, count)


def yes_no_answers(seed, count=900, groups=600):
    return answers(seed, count, (0.15, 0.15), groups)


def shuffled(*columns):
    """The same rows in another order, with the groups in the last column under other codes."""
    random = np.random.default_rng(99)
    order = random.permutation(len(columns[0]))
    *others, groups = (column[order] for column in columns)
    return *others, random.permutation(groups.max() + 1)[groups] * 1000 - 7


def copied(*columns):
    return tuple(np.repeat(column, 5) for column in columns)
