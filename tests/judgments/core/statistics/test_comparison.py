from itertools import product

import msgspec
import numpy as np
import pytest
from scipy.stats import binomtest

from judgments.core.statistics.comparison import compare, holm_adjusted, sign_flip_p_value
from tests.judgments.core.statistics.samples import SEEDS, answers, copied, shuffled


def singles(only_a, only_b, cases=100):
    places = np.arange(cases)
    return compare(places < only_a, places >= cases - only_b)


def test_eight_groups_show_no_difference():
    leads, sizes = np.array([2, 1, 0, 3, -1, 1, 2, 0]), [4, 4, 4, 8, 4, 4, 8, 4]
    groups = np.repeat(np.arange(8), sizes)
    places = np.concatenate([np.arange(size) for size in sizes])
    result = compare(places < leads[groups], places < -leads[groups], groups)
    assert (result.difference, result.p_value) == (0.2, 0.125)
    assert result.interval == pytest.approx((-0.06945, 0.38945), abs=1e-5)
    assert (result.winner, result.reason) == (None, "no_difference_shown")


def test_ten_against_two_in_a_hundred_is_a_win():
    result = singles(10, 2)
    assert (result.difference, *result.interval, result.p_value) == pytest.approx(
        (0.08, 0.00696, 0.1499, 0.038574), abs=1e-5
    )
    assert msgspec.to_builtins(result)["winner"] == "a"
    assert singles(2, 10).winner == "b"


def test_a_lead_of_two_in_a_hundred_names_no_winner():
    assert singles(9, 7).winner is None


def test_it_says_when_too_few_groups_differ_for_any_winner():
    assert singles(5, 0).reason == singles(0, 0).reason == "too_few_differing_groups"
    assert singles(6, 0, cases=10).winner == "a"


def test_no_cases_give_no_figures():
    result = singles(0, 0, cases=0)
    assert (result.difference, result.interval, result.p_value, result.reason) == (
        None,
        None,
        None,
        "no_data",
    )


def test_it_refuses_sides_scored_on_different_cases():
    with pytest.raises(ValueError, match="same items"):
        compare(np.ones(3, dtype=bool), np.ones(1, dtype=bool))


@pytest.mark.parametrize(("a", "b"), [(1, 0), (3, 3), (4, 3), (30, 12), (501_000, 499_000)])
def test_single_cases_give_the_exact_mcnemar_test(a, b):
    assert sign_flip_p_value(np.repeat([1, -1], [a, b])) == pytest.approx(binomtest(a, a + b).pvalue)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_p_value_equals_trying_every_sign(seed):
    leads = np.random.default_rng(seed).integers(-4, 9, 10)
    totals = np.array(list(product([1, -1], repeat=10))) @ leads
    assert sign_flip_p_value(leads) == pytest.approx(np.mean(np.abs(totals) >= abs(leads.sum())))


def test_an_overwhelming_lead_never_has_a_p_value_of_zero():
    assert singles(50, 0).p_value == singles(90, 0).p_value == 1e-12


@pytest.mark.parametrize("seed", SEEDS)
def test_row_order_and_copies_leave_the_evidence_unchanged(seed):
    _, a, groups = answers(seed)
    b = answers(seed + 100)[1]
    result = compare(a, b, groups)
    for rows in [shuffled(a, b, groups), copied(a, b, groups)]:
        again = compare(*rows)
        assert (again.p_value, *again.interval) == pytest.approx((result.p_value, *result.interval))


def test_many_comparisons_raise_the_bar():
    family = [singles(10, 2), singles(0, 0, cases=0), singles(20, 2), singles(9, 7)]
    marginal, empty, clear, even = holm_adjusted(family)
    assert (marginal.adjusted_p_value, marginal.winner) == (pytest.approx(2 * 0.038574, abs=1e-5), None)
    assert (clear.adjusted_p_value, clear.winner) == (pytest.approx(3 * clear.p_value), "a")
    assert (empty, even) == (family[1], family[3])


def test_equal_evidence_is_adjusted_equally():
    first, second = holm_adjusted([singles(10, 2), singles(10, 2)])
    assert first == second
