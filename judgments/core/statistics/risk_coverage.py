"""How many answers each threshold enforces, and how many of those are mistakes."""

from dataclasses import dataclass

import numpy as np

from judgments.core.statistics.arrays import Bools, Floats, Groups, Integers
from judgments.core.statistics.groups import equal_group_weights, group_codes

MAX_POINTS = 200


@dataclass(frozen=True, eq=False)
class RiskTable:
    """One row per distinct score, from the highest down: the answers at or above it, and their mistakes."""

    thresholds: Floats
    enforced: Floats
    mistakes: Floats


@dataclass(frozen=True)
class RiskPoint:
    threshold: float
    enforced: int
    mistakes: int
    coverage: float
    risk: float


def risk_table(scores: Floats, correct: Bools, groups: Groups = None, *, by_case: bool = False) -> RiskTable:
    """With groups, a row holds the number of unrelated answers that it is worth.

    Its rate of mistakes weighs all groups alike or, with `by_case`, all answers.
    """
    if np.isnan(scores).any():
        raise ValueError("Leave out the answers that have no score")
    ranked, wrong = np.sort(scores)[::-1], np.logical_not(correct)
    # Tied scores move together, so only the last of each tie makes a row.
    rows = np.flatnonzero(np.diff(ranked, append=-np.inf))
    codes = group_codes(groups, len(scores))
    if codes.max(initial=-1) + 1 == len(scores):
        # Sorting values is several times as fast as finding their order.
        at_or_above = np.searchsorted(np.sort(-scores[wrong]), -ranked[rows], side="right")
        return RiskTable(ranked[rows], rows + 1.0, at_or_above.astype(float))
    order = np.argsort(-scores)
    weights = np.ones(len(codes)) if by_case else equal_group_weights(codes)
    enforced, mistakes = _effective_counts(codes[order], weights[order], wrong[order])
    return RiskTable(ranked[rows], enforced[rows], mistakes[rows])


def risk_coverage(scores: Floats, correct: Bools, labelled: int | None = None) -> list[RiskPoint]:
    """The thinned curve. `labelled` includes the cases that got no scored answer."""
    table = risk_table(scores, correct)
    cases = labelled or len(scores)
    rows = thin(table.enforced)
    columns = (table.thresholds[rows].tolist(), table.enforced[rows].tolist(), table.mistakes[rows].tolist())
    return [RiskPoint(t, int(n), int(k), n / cases, k / n) for t, n, k in zip(*columns, strict=True)]


def thin(positions: Floats, max_points: int = MAX_POINTS) -> Integers:
    """Indices of at most `max_points` of these rising positions, evenly spread and with both ends."""
    if len(positions) <= max_points:
        return np.arange(len(positions))
    return np.unique(np.searchsorted(positions, np.linspace(positions[0], positions[-1], max_points)))


def augrc(table: RiskTable) -> float | None:
    """The mean share of all answers that are enforced mistakes, over every coverage. Lower is better."""
    if not len(table.enforced):
        return None
    return float(np.trapezoid(np.r_[0, table.mistakes], np.r_[0, table.enforced]) / table.enforced[-1] ** 2)


def _effective_counts(codes: Integers, weights: Floats, wrong: Bools) -> tuple[Floats, Floats]:
    """Kish's effective sample size after each item in turn, and the mistakes at that scale."""
    total = np.cumsum(weights)
    # A group's enforced weight is rank * weight, so each member adds (2 * rank - 1) * weight² to its square.
    squares = np.cumsum((2 * _ranks_within_groups(codes) - 1) * weights**2)
    enforced = total**2 / squares
    mistakes = enforced * np.cumsum(weights * wrong) / total
    return enforced.round(9), mistakes.round(9)


def _ranks_within_groups(codes: Integers) -> Integers:
    places, sizes = np.arange(len(codes)), np.bincount(codes)
    by_group = np.sort(codes * len(codes) + places) % len(codes)  # A stable argsort, several times as fast.
    ranks = np.empty_like(places)
    ranks[by_group] = places + 1 - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks
