import msgspec
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from judgments.core.statistics.risk_coverage import augrc, risk_coverage, risk_table
from tests.judgments.core.statistics.samples import CORRECT, SCORES, SEEDS, answers, shuffled


def test_tied_scores_make_one_point():
    curve = risk_coverage(SCORES, CORRECT)
    assert [(point.enforced, point.mistakes) for point in curve] == [(3, 1), (5, 1), (7, 2), (8, 3)]
    assert augrc(risk_table(SCORES, CORRECT)) == pytest.approx(0.140625)


def test_cases_without_an_answer_lower_the_coverage():
    assert risk_coverage(SCORES, CORRECT, labelled=10)[-1].coverage == 0.8


def test_no_answers_make_no_curve():
    assert risk_coverage(SCORES[:0], CORRECT[:0]) == []
    assert augrc(risk_table(SCORES[:0], CORRECT[:0])) is None


@pytest.mark.parametrize("seed", SEEDS)
def test_augrc_follows_from_auroc_in_any_row_order(seed):
    scores, correct, groups = answers(seed)
    area, accuracy = augrc(risk_table(scores, correct)), correct.mean()
    expected = (1 - roc_auc_score(correct, scores)) * accuracy * (1 - accuracy) + (1 - accuracy) ** 2 / 2
    assert area == pytest.approx(expected)
    reordered = shuffled(scores, correct, groups)[:2]
    assert risk_coverage(*reordered) == risk_coverage(scores, correct)
    assert augrc(risk_table(*reordered)) == area


def test_a_long_curve_is_thinned_and_keeps_both_ends():
    scores, correct, _ = answers(0, 50_000)
    points = msgspec.to_builtins(risk_coverage(scores, correct))
    assert len(points) == 200
    assert (points[0]["threshold"], points[-1]["threshold"]) == (scores.max(), scores.min())


def test_a_group_counts_once():
    table = risk_table(np.ones(500), np.arange(500) >= 2, np.arange(500) // 5)
    assert (table.enforced.tolist(), table.mistakes.tolist()) == ([100], [0.4])


@pytest.mark.parametrize("seed", SEEDS)
def test_grouped_rows_match_the_definition(seed):
    scores, correct, groups = answers(seed, 80, groups=20)
    weights = 1 / np.bincount(groups)[groups]
    table = risk_table(scores, correct, groups)
    for threshold, enforced, mistakes in zip(table.thresholds, table.enforced, table.mistakes, strict=True):
        taken = weights * (scores >= threshold)
        assert enforced == pytest.approx(taken.sum() ** 2 / np.square(np.bincount(groups, taken)).sum())
        assert mistakes == pytest.approx(enforced * taken[~correct].sum() / taken.sum())
