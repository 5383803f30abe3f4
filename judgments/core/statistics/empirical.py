"""The threshold that did best on the labels in hand. It carries no guarantee; cross-validation tempers it."""

from dataclasses import dataclass

import numpy as np

from judgments.core.limits import check_shares
from judgments.core.statistics.arrays import Bools, Floats, Groups, Integers
from judgments.core.statistics.cuts import middle_cut
from judgments.core.statistics.groups import shuffled_codes
from judgments.core.statistics.rates import Rate, grouped_rate

MAX_GROUPS_LEFT_OUT_SINGLY = 50
FOLDS = 10


@dataclass(frozen=True)
class EmpiricalCut:
    """Yes at p >= threshold. Every cut above `best_range[0]`, up to `best_range[1]`, does equally well.

    `cross_validated` is the accuracy when no case helps to choose its own cut; it needs two groups.
    """

    threshold: float
    best_range: tuple[float, float]
    accuracy: Rate
    cross_validated: Rate | None
    folds: int


@dataclass(frozen=True)
class Enforcement:
    coverage: Rate
    error: Rate


@dataclass(frozen=True)
class EmpiricalThreshold:
    """Enforce at score >= threshold."""

    threshold: float
    observed: Enforcement
    cross_validated: Enforcement | None
    folds: int


def best_cut(p: Floats, gold_yes: Bools, groups: Groups = None) -> EmpiricalCut | None:
    """The yes/no cut with the fewest mistakes. A p of NaN is a case with no answer, and is never correct."""
    answered = ~np.isnan(p)
    if not answered.any():
        return None
    values, levels = np.unique(np.where(answered, p, np.inf), return_inverse=True)
    edges = np.r_[0, values[values < 1], 1]
    # Raising the cut past a case gains a mistake if its gold is yes, and loses one if it is no.
    changes = np.where(gold_yes, 1, -1)
    steps = np.bincount(levels, weights=changes)
    best_range = _best_range(steps, edges)
    threshold = middle_cut(*best_range)

    folds = _folds(groups, p, gold_yes)
    cuts = np.empty(len(p))
    for held_out in folds:
        others = steps - np.bincount(levels[held_out], weights=changes[held_out], minlength=len(steps))
        cuts[held_out] = middle_cut(*_best_range(others, edges))

    def accuracy(cut: Floats | float) -> Rate:
        return grouped_rate(answered & ((p >= cut) == gold_yes), groups)

    return EmpiricalCut(
        threshold, best_range, accuracy(threshold), accuracy(cuts) if folds else None, len(folds)
    )


def best_threshold(
    scores: Floats, correct: Bools, groups: Groups = None, *, max_error: float
) -> EmpiricalThreshold | None:
    """The lowest threshold whose observed error is within the target, or None if there is none.

    A score of NaN is a case with no answer: it is never enforced, and stays in the coverage's denominator.
    """
    check_shares(max_error=max_error)
    answered, wrong = ~np.isnan(scores), np.logical_not(correct)
    negated, levels = np.unique(np.where(answered, -scores, np.inf), return_inverse=True)

    def tally(cases: Integers | slice) -> Floats:
        counted = (answered[cases], answered[cases] & wrong[cases])
        return np.array([np.bincount(levels[cases], weights=each, minlength=len(negated)) for each in counted])

    everything = tally(slice(None))
    threshold = _lowest_within(max_error, everything, negated)
    if threshold == np.inf:
        return None

    folds = _folds(groups, scores, correct)
    thresholds = np.empty(len(scores))
    for held_out in folds:
        thresholds[held_out] = _lowest_within(max_error, everything - tally(held_out), negated)

    def enforcement(at: Floats | float) -> Enforcement:
        enforced = scores >= at
        error = grouped_rate(wrong[enforced], None if groups is None else groups[enforced])
        return Enforcement(grouped_rate(enforced, groups), error)

    return EmpiricalThreshold(
        threshold, enforcement(threshold), enforcement(thresholds) if folds else None, len(folds)
    )


def _folds(groups: Groups, scores: Floats, labels: Bools) -> list[Integers]:
    """The rows of each fold, groups kept whole. A single group makes no folds."""
    codes = shuffled_codes(groups, np.nan_to_num(scores, nan=np.inf), labels)
    count = int(codes.max()) + 1
    if count > MAX_GROUPS_LEFT_OUT_SINGLY:
        codes, count = codes % FOLDS, FOLDS
    return [np.flatnonzero(codes == fold) for fold in range(count)] if count > 1 else []


def _best_range(steps: Integers, edges: Floats) -> tuple[float, float]:
    """The widest range of cuts with the fewest mistakes; of equally wide ones, the strictest."""
    mistakes = np.r_[0, np.cumsum(steps[: len(edges) - 2])]
    best = mistakes == mistakes.min()
    lows, highs = edges[np.flatnonzero(np.diff(best, prepend=False, append=False))].reshape(-1, 2)[::-1].T
    widest = np.argmax((highs - lows).round(12))
    return float(lows[widest]), float(highs[widest])


def _lowest_within(max_error: float, tally: Floats, negated_scores: Floats) -> float:
    """From the answers and mistakes at each score. Infinite, enforcing nothing, if none will do."""
    enforced, mistakes = np.cumsum(tally, axis=1)
    within = np.flatnonzero((tally[0] > 0) & (mistakes <= max_error * enforced + 1e-9))
    return -float(negated_scores[within[-1]]) if len(within) else np.inf
