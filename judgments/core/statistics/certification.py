"""A threshold on a score whose enforced error is within a target: Learn-then-Test with up to four starts."""

from dataclasses import dataclass

import numpy as np

from judgments.core.limits import check_shares
from judgments.core.statistics.arrays import Bools, Floats, Groups, Integers
from judgments.core.statistics.risk_coverage import RiskTable, risk_table
from judgments.core.statistics.targets import (
    DELTA,
    Advice,
    advise,
    cases_needed,
    clean_labels_needed,
    clearly_misses,
    p_values,
)

START_SHARES = (0.02, 0.10, 0.25, 0.50)
ADVICE_SHARES = (0.10, 0.25, 0.50, 1.0)
ROWS_PER_BLOCK = 256


@dataclass(frozen=True)
class Certificate:
    """Enforce answers whose score is at least `threshold`. Without a certificate there is only advice.

    `enforced` and `mistakes` count the given answers; `floor` is the fewest groups that could ever certify.
    """

    certified: bool
    max_error: float
    delta: float
    groups: int
    floor: int
    threshold: float | None = None
    enforced: int | None = None
    mistakes: int | None = None
    advice: Advice | None = None


def certify_threshold(
    scores: Floats, correct: Bools, groups: Groups = None, *, max_error: float, delta: float = DELTA
) -> Certificate:
    """The chance of returning a threshold whose true error exceeds `max_error` is at most `delta`."""
    check_shares(max_error=max_error, delta=delta)
    floor = clean_labels_needed(max_error, delta)
    if not len(scores):
        return Certificate(False, max_error, delta, 0, floor, advice=Advice("too_few_to_tell"))
    table = risk_table(scores, correct, groups)
    count = _group_count(table)
    row = lowest_passing_row(table, max_error, delta)
    if row is None:
        return Certificate(False, max_error, delta, count, floor, advice=_advice(table, max_error, delta))
    threshold = float(table.thresholds[row])
    enforced = scores >= threshold
    mistakes = int(np.logical_not(correct[enforced]).sum())
    return Certificate(True, max_error, delta, count, floor, threshold, int(enforced.sum()), mistakes)


def starts(groups: int, max_error: float, delta: float) -> list[float]:
    """The counts at which testing begins. They ignore the labels, and share delta equally."""
    counts = [share * groups for share in START_SHARES]
    while len(counts) > 1 and counts[0] < clean_labels_needed(max_error, delta / len(counts)):
        del counts[0]
    return counts if len(counts) > 1 else [clean_labels_needed(max_error, delta)]


def lowest_passing_row(table: RiskTable, max_error: float, delta: float) -> int | None:
    """Walk down from each start. A share of delta carries on while rows pass, and is lost at a failure."""
    begins = _rows_reaching(table, np.array(starts(_group_count(table), max_error, delta))).tolist()
    lowest, budget = None, 0.0
    for begin, end in zip(begins, [*begins[1:], len(table.enforced)], strict=True):
        budget += delta / len(begins)
        passes = _leading_passes(table.enforced[begin:end], table.mistakes[begin:end], max_error, budget)
        if passes:
            lowest = begin + passes - 1
        if begin + passes < end:
            budget = 0.0
    return lowest


def _leading_passes(enforced: Floats, mistakes: Floats, max_error: float, budget: float) -> int:
    """How many rows pass before the first that fails."""
    if not len(enforced):
        return 0
    # p-values are costly, and a whole block passes if its most mistakes would pass on its fewest answers.
    blocks = np.arange(0, len(enforced), ROWS_PER_BLOCK)
    worst = p_values(np.minimum.reduceat(enforced, blocks), np.maximum.reduceat(mistakes, blocks), max_error)
    for first in blocks[worst > budget]:
        rows = slice(first, first + ROWS_PER_BLOCK)
        failed = p_values(enforced[rows], mistakes[rows], max_error) > budget
        if failed.any():
            return int(first + failed.argmax())
    return len(enforced)


def _group_count(table: RiskTable) -> int:
    return round(float(table.enforced[-1]))


def _rows_reaching(table: RiskTable, counts: Floats) -> Integers:
    """The first row to reach each count, or one past the end. With groups, a lower row can be worth less."""
    return np.searchsorted(np.maximum.accumulate(table.enforced), counts - 1e-9)


def _advice(table: RiskTable, max_error: float, delta: float) -> Advice:
    rows = _rows_reaching(table, table.enforced[-1] * np.array(ADVICE_SHARES))
    enforced, mistakes = table.enforced[rows], table.mistakes[rows]
    # A set of the advised size usually has about three starts to share delta between.
    totals = table.enforced[-1] / enforced * cases_needed(enforced, mistakes, max_error, delta / 3)
    return advise(_group_count(table), totals, clearly_misses(enforced, mistakes, max_error, delta))
