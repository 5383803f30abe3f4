"""Noticing that an error rate has risen above its limit, however long it was below.

The Shiryaev-Roberts statistic adds up, over every review at which a rise could have begun, how much likelier
the reviews since then are under a higher rate than at the limit. It is averaged over three higher rates.
"""

import math
import random
import statistics
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

MULTIPLES = (2, 4, 8)
SIMULATED_RISES = 201


class Rise(NamedTuple):
    """Both are places in the sequence of reviews, and both are mistakes."""

    began: int
    noticed: int


def threshold(limit: float) -> float:
    """At the limit itself, an alarm takes on average at least this many reviews."""
    return max(2_000, 100 / limit)


def times(limit: float, multiple: float) -> float:
    """The limit times the multiple, but short of 1."""
    return min(limit * multiple, 1 - (1 - limit) / multiple)


def first_rise(is_mistake: Sequence[bool], limit: float) -> Rise | None:
    """The first alarm. Reviews after it cannot take it back."""
    mistakes = [place for place, is_wrong in enumerate(is_mistake) if is_wrong]
    clean_runs = (place - before - 1 for before, place in zip([-1, *mistakes], mistakes, strict=False))
    if (count := _reviews_until_alarm(clean_runs, limit)) is None:
        return None
    seen = [place for place in mistakes if place < count]

    def evidence_from(index: int) -> float:
        wrong = len(seen) - index
        right = count - seen[index] - wrong
        return max(wrong * math.log(up) + right * math.log(down) for up, down in _ratios(limit))

    return Rise(seen[max(range(len(seen)), key=evidence_from)], count - 1)


@lru_cache(maxsize=1024)
def median_reviews_to_notice(rate: float, limit: float) -> int:
    """By a seeded simulation with no history, which is the slowest start. The rate is above the limit."""
    chance = random.Random(0)

    def clean_run() -> int:
        return int(chance.expovariate(-math.log1p(-rate)))

    counts = (_reviews_until_alarm(iter(clean_run, None), limit) or 0 for _ in range(SIMULATED_RISES))
    return statistics.median_high(counts)


def _reviews_until_alarm(clean_runs: Iterable[int], limit: float) -> int | None:
    """Each run of reviews without a mistake is followed by one mistake."""
    ratios, alarm = _ratios(limit), threshold(limit) * len(MULTIPLES)
    sums, count = [0.0] * len(ratios), 0
    for run in clean_runs:
        count += run + 1
        for index, (up, down) in enumerate(ratios):
            # Each review makes the sum (1 + sum) * ratio. This takes a whole clean run in one step.
            settled = down / (1 - down)
            sums[index] = (1 + settled + (sums[index] - settled) * down**run) * up
        if sum(sums) >= alarm:
            return count
    return None


def _ratios(limit: float) -> list[tuple[float, float]]:
    """For each higher rate, the likelihood ratio of a mistake and that of a right answer."""
    return [(rate / limit, (1 - rate) / (1 - limit)) for rate in (times(limit, each) for each in MULTIPLES)]
