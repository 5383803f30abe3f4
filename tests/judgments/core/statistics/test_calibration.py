from dataclasses import astuple

import msgspec
import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from judgments.core.statistics import redraws
from judgments.core.statistics.calibration import Calibration, auroc, calibration, reliability
from tests.judgments.core.statistics.samples import CORRECT, SCORES, SEEDS, answers, copied, shuffled
from tests.simulations.thresholds import WORLDS


def test_the_figures_of_eight_answers():
    expected = (8, 0.2575, 0.3, 0.7, 0.095, 0.071875, 0.234375)
    assert astuple(calibration(SCORES, CORRECT)) == pytest.approx(expected)


def test_what_cannot_be_measured_is_unknown():
    assert calibration(SCORES[:0], CORRECT[:0]) == Calibration(scored=0)
    assert reliability(SCORES[:0], CORRECT[:0]) is None
    assert auroc(SCORES[:0], CORRECT[:0]) is None
    assert calibration(SCORES, SCORES > 0).auroc is None


@pytest.mark.parametrize("score", [np.nan, -0.1, 1.1])
def test_it_refuses_a_score_that_is_no_probability(score):
    with pytest.raises(ValueError, match="score"):
        calibration(np.array([score, 0.5]), CORRECT[:2])


def test_a_score_on_an_edge_belongs_to_the_lower_bin():
    assert redraws.score_bins(np.array([0, 0.1, 0.1 + 0.2, 0.31, 1]), 10).tolist() == [0, 0, 2, 3, 9]


@pytest.mark.parametrize("seed", SEEDS)
def test_it_agrees_with_scikit_learn(seed):
    scores, outcomes, _ = answers(seed, shape=(2, 1))
    figures, diagram = calibration(scores, outcomes), reliability(scores, outcomes)
    fitted = IsotonicRegression().fit_transform(scores, outcomes)
    assert figures.brier == pytest.approx(brier_score_loss(outcomes, scores))
    assert figures.auroc == pytest.approx(roc_auc_score(outcomes, scores))
    assert figures.miscalibration == pytest.approx(figures.brier - brier_score_loss(outcomes, fitted))
    assert figures.brier == pytest.approx(figures.miscalibration - figures.discrimination + figures.uncertainty)
    assert np.interp(scores, diagram.scores, diagram.observed) == pytest.approx(fitted)


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_row_order_does_not_matter(seed):
    rows = answers(seed)
    assert calibration(*shuffled(*rows)[:2]) == calibration(*rows[:2])
    assert reliability(*shuffled(*rows)) == reliability(*rows)
    assert reliability(*shuffled(*rows)[:2]) == reliability(*rows[:2])


@pytest.mark.parametrize(("count", "expected"), [(100, 0.051), (500, 0.023), (2000, 0.012)])
def test_a_perfectly_calibrated_backend_still_shows_some_ece(count, expected):
    world = WORLDS["smooth"]
    quantiles = (np.arange(count) + 0.5) / count
    scores = world.scores[np.searchsorted(np.cumsum(world.shares), quantiles)]
    floor = reliability(scores, scores > 0).noise_floor
    assert floor.mean == pytest.approx(expected, rel=0.1)
    assert floor.p95 > floor.mean


@pytest.mark.parametrize("count", [300, 20_000])
def test_copies_do_not_lower_the_noise_floor(count):
    scores, outcomes, _ = answers(1, count)
    once = reliability(scores, outcomes).noise_floor
    five_times = reliability(*copied(scores, outcomes, np.arange(count))).noise_floor
    assert five_times.mean == pytest.approx(once.mean, rel=0.1)


def test_the_shortcut_for_large_inputs_agrees_with_drawing_each_group(monkeypatch):
    rows = answers(0, 9000, shape=(3, 1), groups=400)
    exact = reliability(*rows)
    monkeypatch.setattr(redraws, "MAX_EXACT_CELLS", 0)
    shortcut = reliability(*rows)
    assert astuple(shortcut.noise_floor) == pytest.approx(astuple(exact.noise_floor), rel=0.1)
    assert shortcut.band.low[-100:] == pytest.approx(exact.band.low[-100:], abs=0.01)
    assert shortcut.band.high[-100:] == pytest.approx(exact.band.high[-100:], abs=0.01)


def test_an_overconfident_backend_falls_below_the_band():
    scores, outcomes, _ = answers(0, 3000, shape=(2, 2))
    stated = np.sqrt(scores)
    diagram = reliability(stated, outcomes)
    assert np.interp(0.7, diagram.scores, diagram.observed) < np.interp(
        0.7, diagram.band.scores, diagram.band.low
    )
    assert calibration(stated, outcomes).ece > diagram.noise_floor.p95


def test_the_diagram_of_many_unrounded_scores_stays_small():
    diagram = reliability(*answers(0, 200_000, shape=(1, 1), groups=100_000))
    assert sum(diagram.histogram) == 200_000
    assert len(msgspec.json.encode(diagram)) < 20_000
