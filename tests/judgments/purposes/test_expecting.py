import random
from statistics import median

import pytest

from judgments.purposes.gate.assessment import Gate
from judgments.purposes.gate.rates import Reviewed, error_rates, further_reviews
from judgments.purposes.models import Attempt


def gate_after(reviews):
    attempt = Attempt(try_number=1, fallback="deny", max_false_approvals=0.1, max_false_blocks=0.1)
    rates = error_rates(attempt, reviews)
    return Gate([], attempt, rates, counted=len(reviews), reviews_needed=further_reviews(rates))


def traffic(seed, wrong):
    """One action in five should be denied."""
    chance, reviews = random.Random(seed), []
    for number in range(1500):
        label, is_error = "deny" if chance.random() < 0.2 else "allow", chance.random() < wrong
        reviews.append(Reviewed(True, "", "allow", label, is_error, str(number), None, number))
    return reviews


def test_the_expected_total_is_near_what_it_takes_where_the_floor_is_not():
    expected, floors = [], []
    for seed in range(9):
        reviews = traffic(seed, wrong=0.02)
        taken = next(n for n in range(50, 1500, 25) if gate_after(reviews[:n]).reviews_needed == 0)
        early = gate_after(reviews[:60])
        expected.append((early.expected_total or 1500) / taken)
        floors.append((60 + early.reviews_needed) / taken)
    assert median(expected) == pytest.approx(1, abs=0.35)
    assert median(floors) < 0.5


def test_no_total_is_promised_while_mistakes_come_faster_than_the_limit():
    gate = gate_after(traffic(1, wrong=0.15)[:100])
    assert gate.reviews_needed
    assert gate.expected_total is None
