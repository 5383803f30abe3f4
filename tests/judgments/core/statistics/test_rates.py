import msgspec
import numpy as np
import pytest
from scipy.stats import binomtest

from judgments.core.statistics.rates import Rate, grouped_rate, percentiles, rate, rate_of_group_counts
from tests.judgments.core.statistics.samples import SEEDS, answers, shuffled


def test_five_of_ten():
    assert rate(5, 10) == Rate(5, 10, 0.5, pytest.approx((0.18709, 0.81291), abs=1e-5))


@pytest.mark.parametrize(("k", "n"), [(0, 1), (1, 1), (0, 59), (3, 300), (128, 128), (500, 10**6)])
def test_it_agrees_with_scipy(k, n):
    assert rate(k, n).interval == pytest.approx(tuple(binomtest(k, n).proportion_ci()), abs=1e-9)


def test_an_empty_denominator_is_unknown():
    nothing = np.array([], dtype=int)
    assert rate(0, 0) == grouped_rate(nothing > 0, nothing) == Rate(0, 0, None, None)


def test_it_refuses_more_hits_than_items():
    with pytest.raises(ValueError, match="3 of 2"):
        rate(3, 2)


def test_groups_widen_the_interval():
    correct = np.array([4, 4, 4, 4, 4, 4, 3, 3, 2, 0])
    hits = (np.arange(4) < correct[:, None]).ravel()
    expected = Rate(32, 40, 0.8, pytest.approx((0.46450, 0.97048), abs=1e-5))
    assert grouped_rate(hits, np.repeat(np.arange(10), 4)) == expected
    assert rate_of_group_counts(np.r_[correct, 0], np.r_[np.full(10, 4), 0]) == expected


def test_groups_of_one_change_nothing():
    hits = np.arange(30) < 7
    assert grouped_rate(hits, np.arange(30) * 2) == grouped_rate(hits) == rate(7, 30)


@pytest.mark.parametrize("count", [1, 15])
def test_groups_that_all_agree_count_once_each(count):
    perfect = grouped_rate(np.ones(8 * count, dtype=bool), np.repeat(np.arange(count), 8))
    assert perfect.interval == pytest.approx(rate(count, count).interval)


@pytest.mark.parametrize("seed", SEEDS)
def test_row_order_does_not_matter_and_groups_never_narrow_it(seed):
    _, hits, groups = answers(seed)
    low, high = grouped_rate(hits, groups).interval
    assert grouped_rate(*shuffled(hits, groups)).interval == pytest.approx((low, high))
    assert high - low >= np.ptp(grouped_rate(hits).interval) - 1e-12


def test_numpy_counts_become_plain_numbers():
    assert msgspec.to_builtins(rate(np.int64(1), np.int64(2)))["value"] == 0.5


def test_percentiles_are_values_that_occurred():
    assert percentiles(np.arange(200.0, 0, -10)) == [100, 190, 200]
    assert percentiles(np.arange(1.0, 101), [0, 7, 100]) == [1, 7, 100]


def test_unknown_times_are_left_out_of_percentiles():
    assert percentiles(np.array([np.nan, 3.0])) == [3, 3, 3]
    assert percentiles(np.array([np.nan])) == [None, None, None]
