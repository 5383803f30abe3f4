import msgspec
import numpy as np
import pytest

from judgments.core.statistics.empirical import best_cut, best_threshold
from tests.judgments.core.statistics.samples import CORRECT, SCORES, SEEDS, answers, shuffled, yes_no_answers


def cut_of(p, gold, groups=None):
    return best_cut(np.array(p, dtype=float), np.array(gold, dtype=bool), groups)


def test_it_takes_the_middle_of_the_widest_best_range():
    best = cut_of([0.1, 0.2, 0.3, 0.9], [0, 1, 0, 1])
    assert (best.threshold, best.best_range, best.accuracy.k) == (0.6, (0.3, 0.9), 3)


@pytest.mark.parametrize(
    ("p", "gold", "threshold", "correct"),
    [
        ([0.4, 0.8], [1, 1], 0.2, 2),
        ([0.4, 0.8], [0, 0], 0.9, 2),
        ([0, 1], [1, 1], 0, 2),
        ([0, 1], [0, 0], 0.5, 1),
    ],
)
def test_the_cut_stays_between_0_and_1(p, gold, threshold, correct):
    best = cut_of(p, gold)
    assert (best.threshold, best.accuracy.k) == (threshold, correct)


def test_failed_cases_stay_in_the_denominator():
    best = cut_of([0.1, 0.1, 0.9, 0.9, np.nan, np.nan], [0, 0, 1, 1, 0, 1])
    assert (best.accuracy.k, best.cross_validated.k, best.cross_validated.n) == (4, 4, 6)
    threshold = best_threshold(np.array([0.9, 0.9, np.nan]), np.array([True, True, False]), max_error=0.1)
    assert (threshold.observed.coverage.k, threshold.observed.coverage.n, threshold.observed.error.k) == (
        2,
        3,
        0,
    )


def test_without_answers_there_is_no_threshold():
    assert cut_of([], []) is None
    assert cut_of([np.nan], [1]) is None
    assert best_threshold(SCORES[:0], CORRECT[:0], max_error=0.1) is None


def test_one_group_cannot_be_cross_validated():
    assert cut_of([0.1, 0.9], [0, 1], np.array([3, 3])).cross_validated is None


@pytest.mark.parametrize(("count", "folds"), [(50, 50), (51, 10)])
def test_many_groups_share_ten_folds(count, folds):
    assert best_cut(*yes_no_answers(0, count)[:2]).folds == folds


def test_it_takes_the_lowest_score_within_the_target():
    best = best_threshold(SCORES, CORRECT, max_error=0.2)
    assert (best.threshold, best.observed.error.k, best.observed.error.n) == (0.9, 1, 5)
    assert best_threshold(SCORES, CORRECT, max_error=0.19) is None


@pytest.mark.parametrize("seed", SEEDS)
def test_no_other_cut_makes_fewer_mistakes(seed):
    p, gold, _ = yes_no_answers(seed, 200)
    assert best_cut(p, gold).accuracy.k == max(np.sum((p >= cut) == gold) for cut in [*p, 1])


@pytest.mark.parametrize("seed", SEEDS)
def test_cross_validation_equals_choosing_again_without_each_group(seed):
    scores, outcomes, groups = answers(seed, 90, shape=(1, 0.5), groups=12)
    correct = enforced = 0
    for held in (groups == group for group in set(groups)):
        others = (scores[~held], outcomes[~held], groups[~held])
        correct += np.sum((scores[held] >= best_cut(*others).threshold) == outcomes[held])
        enforced += np.sum(scores[held] >= best_threshold(*others, max_error=0.15).threshold)
    assert best_cut(scores, outcomes, groups).cross_validated.k == correct
    assert best_threshold(scores, outcomes, groups, max_error=0.15).cross_validated.coverage.k == enforced


@pytest.mark.parametrize("seed", SEEDS)
def test_folds_depend_on_neither_row_order_nor_group_codes(seed):
    def figures(*rows):
        cut, threshold = best_cut(*rows), best_threshold(*rows, max_error=0.2)
        assert msgspec.to_builtins([cut, threshold])
        tested = threshold.cross_validated.error
        return cut.threshold, cut.cross_validated.k, threshold.threshold, tested.k, tested.n

    rows = answers(seed, shape=(1, 1))
    assert figures(*shuffled(*rows)) == figures(*rows)
    assert figures(*shuffled(*rows)[:2]) == figures(*rows[:2])
