import random

import pytest

from judgments.core.statistics import changes
from tests.simulations.watches import JUMPS, LIMIT, adwin, evalsite, false_alarms, median_delay


@pytest.mark.parametrize("history", [0, 3000])
@pytest.mark.parametrize("rate", JUMPS)
def test_a_jump_is_caught_soon_whatever_came_before(rate, history):
    assert median_delay(evalsite, rate, history, runs=300) <= JUMPS[rate]


def test_half_the_limit_rarely_raises_an_alarm():
    assert false_alarms(evalsite, LIMIT / 2, runs=600) <= 5


def test_it_is_more_than_twice_as_quick_as_adwin():
    assert 2 * median_delay(evalsite, 0.27, 1000, runs=40) < median_delay(adwin, 0.27, 1000, runs=40) < 200


@pytest.mark.parametrize("rate", JUMPS)
def test_what_sign_off_promises_is_what_the_detector_does(rate):
    measured = median_delay(evalsite, rate, 0, runs=600)
    assert changes.median_reviews_to_notice(rate, LIMIT) == pytest.approx(measured, rel=0.15)


@pytest.mark.parametrize("limit", [0.0001, 0.01, 0.05, 0.25, 0.9])
def test_it_agrees_with_the_recursion_taken_review_by_review(limit):
    chance, rates = random.Random(1), [changes.times(limit, each) for each in changes.MULTIPLES]
    for _ in range(20):
        mistakes = [chance.random() < (limit / 2 if place < 200 else 0.97) for place in range(400)]
        sums, expected = [0, 0, 0], None
        for place, is_wrong in enumerate(mistakes):
            ratios = [rate / limit if is_wrong else (1 - rate) / (1 - limit) for rate in rates]
            sums = [(1 + each) * ratio for each, ratio in zip(sums, ratios, strict=True)]
            if sum(sums) / 3 >= changes.threshold(limit):
                expected = place
                break
        rise = changes.first_rise(mistakes, limit)
        assert (rise and rise.noticed) == expected


def test_it_says_where_the_rise_began():
    mistakes = [place % 50 == 0 for place in range(540)] + [True, False, False] * 20
    assert changes.first_rise(mistakes, LIMIT).began == 540
