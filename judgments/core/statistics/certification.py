"""A threshold on a score whose enforced error is within a target: Learn-then-Test with up to four starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judgments.core.limits import check_shares
from judgments.core.statistics.arrays import Bools, Floats, Groups, Integers
from judgments.core.statistics.floors import DELTA, clean_labels_needed
from judgments.core.statistics.groups import cases_worth, count_groups
from judgments.core.statistics.risk_coverage import RiskTable, risk_table
from judgments.core.statistics.targets import Advice, advise, cases_needed, clearly_misses, p_values

START_SHARES = (0.02, 0.10, 0.25, 0.50)
ADVICE_SHARES = (0.10, 0.25, 0.50, 1.0)
ROWS_PER_BLOCK = 256


@dataclass(frozen=True)
class ScoreCertificate:
    """Enforce answers whose score is at least `threshold`. Without one there is only advice."""

    groups: int
    # The fewest groups that could ever certify.
    floor: int
    threshold: float | None = None
    advice: Advice | None = None


def certify_threshold(
    scores: Floats,
    correct: Bools,
    groups: Groups = None,
    draws: Groups = None,
    *,
    max_error: float,
    delta: float = DELTA,
) -> ScoreCertificate:
    """The chance of returning a threshold whose true error exceeds `max_error` is at most `delta`.

    That holds for the error over groups and over cases. `draws` numbers the cases that were sampled
    together, which by default are those of one group.
    """
    check_shares(max_error=max_error, delta=delta)
    count, floor = count_groups(groups, len(scores)), clean_labels_needed(max_error, delta)
    if not count:
        return ScoreCertificate(0, floor, advice=Advice("too_few_to_tell"))
    tables = [risk_table(scores, correct, groups)]
    if count < len(scores):
        tables.append(_over_cases(scores, correct, groups if draws is None else draws, max_error))
    if (row := lowest_passing_row(tables, max_error, delta)) is None:
        return ScoreCertificate(count, floor, advice=_advice(tables, count, max_error, delta))
    return ScoreCertificate(count, floor, float(tables[0].thresholds[row]))


def starts(groups: int, max_error: float, delta: float) -> list[float]:
    """The counts at which testing begins. They ignore the labels, and share delta equally."""
    counts = [share * groups for share in START_SHARES]
    while len(counts) > 1 and counts[0] < clean_labels_needed(max_error, delta / len(counts)):
        del counts[0]
    return counts if len(counts) > 1 else [clean_labels_needed(max_error, delta)]


def lowest_passing_row(tables: Sequence[RiskTable], max_error: float, delta: float) -> int | None:
    """Walk down from each start. A share of delta carries on while rows pass, and is lost at a failure.

    A row must pass in every table. That takes no more delta, since a bad row is bad in at least one.
    """
    worth = _least_worth(tables)
    begins = _rows_reaching(worth, np.array(starts(round(worth[-1]), max_error, delta))).tolist()
    lowest, budget = None, 0.0
    for begin, end in zip(begins, [*begins[1:], len(worth)], strict=True):
        budget += delta / len(begins)
        rows = slice(begin, end)
        passes = min(
            _leading_passes(table.enforced[rows], table.mistakes[rows], max_error, budget) for table in tables
        )
        if passes:
            lowest = begin + passes - 1
        if begin + passes < end:
            budget = 0.0
    return lowest


def _over_cases(scores: Floats, correct: Bools, draws: Groups, max_error: float) -> RiskTable:
    table = risk_table(scores, correct, draws, by_case=True)
    scale = cases_worth(draws, len(scores), max_error) / table.enforced[-1]
    return RiskTable(table.thresholds, (table.enforced * scale).round(9), (table.mistakes * scale).round(9))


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


def _least_worth(tables: Sequence[RiskTable]) -> Floats:
    return np.asarray(np.min([table.enforced for table in tables], axis=0))


def _rows_reaching(worth: Floats, counts: Floats) -> Integers:
    """The first row to reach each count, or one past the end. With groups, a lower row can be worth less."""
    return np.searchsorted(np.maximum.accumulate(worth), counts - 1e-9)


def _advice(tables: Sequence[RiskTable], groups: int, max_error: float, delta: float) -> Advice:
    rows = _rows_reaching(tables[0].enforced, groups * np.array(ADVICE_SHARES) - 1e-6)
    enforced = np.array([table.enforced[rows] for table in tables])
    mistakes = np.array([table.mistakes[rows] for table in tables])
    # A set of the advised size usually has about three starts to share delta between.
    totals = groups / enforced * cases_needed(enforced, mistakes, max_error, delta / 3)
    hopeless = clearly_misses(enforced, mistakes, max_error, delta)
    return advise(groups, totals.max(axis=0), np.asarray(hopeless.any(axis=0)))
