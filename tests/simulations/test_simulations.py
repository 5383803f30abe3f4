"""A few cells of each simulation, with fewer runs and therefore wider tolerances."""

import numpy as np
import pytest

from judgments.core.statistics.floors import DELTA, delta_each
from tests.simulations import __main__ as command
from tests.simulations import comparisons, gates, thresholds
from tests.simulations.tables import Table, at_most, near
from tests.simulations.thresholds import WORLDS, measure


@pytest.mark.parametrize("name", thresholds.EXPECTED_COVERAGE)
def test_a_certified_threshold_covers_much_and_keeps_its_promise(name):
    coverage, violations = measure(thresholds.evalsite, WORLDS[name], 500, runs=400)
    assert coverage == pytest.approx(thresholds.EXPECTED_COVERAGE[name][1], abs=5)
    assert violations <= 5


def test_it_covers_far_more_than_mapie():
    ours, _ = measure(thresholds.evalsite, WORLDS["sharp"], 500, runs=30)
    theirs, _ = measure(thresholds.mapie, WORLDS["sharp"], 500, runs=30)
    assert 0 < theirs < ours - 20


def test_it_rarely_certifies_where_every_threshold_is_too_risky():
    assert measure(thresholds.evalsite, WORLDS["flat"], 500, runs=600)[1] <= 5
    assert measure(thresholds.best_observed, WORLDS["flat"], 500, runs=100)[1] > 80


def test_copies_fool_only_a_method_that_ignores_groups():
    copies = {"runs": 2000, "sizes": (1, 2, 4, 13), "relation": "copies"}
    assert measure(thresholds.evalsite, WORLDS["flat"], 200, **copies)[1] <= 6
    assert measure(thresholds.ignoring_groups, WORLDS["flat"], 100, **copies)[1] > 25


def test_the_best_of_five_backends_is_rarely_certified_by_luck():
    assert thresholds.best_of_five(500, 200, delta_each(5)) <= 5
    assert thresholds.best_of_five(500, 200, DELTA) > 8


@pytest.mark.parametrize("errors", thresholds.SIZED_ERRORS.values())
def test_large_wrong_groups_do_not_hide_among_small_right_ones(errors):
    assert thresholds.over_cases(errors, 500, runs=400) <= 5
    assert thresholds.over_cases(errors, 500, runs=50, tests_cases=False) > 40


def test_a_band_covers_much_and_keeps_both_promises():
    coverage, violations = thresholds.measure_band(500, runs=300)
    assert coverage == pytest.approx(79, abs=3)
    assert violations <= 5


@pytest.mark.parametrize("name", comparisons.WORLDS)
def test_the_interval_holds_the_gap_and_chance_rarely_wins(name):
    world = comparisons.WORLDS[name]
    held, _, winners = comparisons.measure(world, 20, runs=300)
    assert held == pytest.approx(world.expected_coverage[2], abs=4)
    assert winners <= 5


def test_looking_often_does_not_open_the_gate():
    assert gates.ever_opens(0.0505, runs=1000) <= 5
    assert gates.ever_opens(0.0505, runs=200, opens=gates.fixed_sample) > 15


def test_restarting_does_not_open_the_gate():
    assert gates.opens_by_restarting(0.0505, runs=300) <= 5
    assert gates.opens_by_restarting(0.0505, 100, gates.clean_run_with_fresh_delta) > 70


def test_a_deserving_gate_opens_in_the_expected_time():
    assert np.median(gates.reviews_to_open(0.02, runs=500)) == pytest.approx(245, rel=0.15)


@pytest.mark.parametrize(
    ("cell", "status"),
    [
        (near([70], [71], 2), 0),
        (near([68], [71], 2), 1),
        (at_most([1, 6.1], 6), 1),
        (at_most([np.nan], 6), 1),
    ],
)
def test_the_command_fails_when_a_figure_is_missed(monkeypatch, capsys, cell, status):
    monkeypatch.setattr(command, "tables", lambda: [Table("Coverage", ["sharp"], {"Evalsite": [cell]})])
    assert command.main() == status
    assert ("Missed: Coverage: Evalsite" in capsys.readouterr().out) == bool(status)
