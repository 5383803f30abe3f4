"""The least evidence that can certify anything. Pages ask for it without loading NumPy."""

import math

DELTA = 0.05


def clean_labels_needed(target: float, delta: float = DELTA) -> int:
    """The fewest unrelated cases that can certify the target, if none of them is a mistake."""
    return math.ceil(math.log(delta) / math.log1p(-target))


def delta_each(backends: int) -> float:
    """Whoever compares backends keeps the luckiest, so they share the chance of a wrong certificate."""
    return DELTA / backends


def cross_fitted(delta: float) -> float:
    """For scores of models that learnt from each other's cases, which vary more than independent ones."""
    return min(delta / 2, DELTA / 4)
