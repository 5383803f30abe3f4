import msgspec
import pytest

from judgments.core.errors import InputError
from judgments.core.statistics.gate import assess, attempt_delta, upper_bound
from judgments.core.statistics.rates import rate

FIRST = attempt_delta(1)


def test_all_attempts_share_one_delta():
    assert FIRST == 0.025
    assert 0.0499 < sum(map(attempt_delta, range(1, 1000))) < 0.05


def test_upper_bounds_of_a_first_attempt():
    assert (upper_bound(0, 100, FIRST), upper_bound(3, 300, FIRST)) == pytest.approx(
        (0.04963, 0.03865), abs=1e-5
    )


def test_twenty_errors_in_a_hundred_are_failing():
    result = msgspec.to_builtins(assess(20, 100, 0.05, FIRST))
    assert (result["lower"], result["upper"]) == pytest.approx((0.09546, 0.34152), abs=1e-5)
    assert (result["state"], result["further_reviews"]) == ("failing", None)


@pytest.mark.parametrize(
    ("errors", "limit", "needed"),
    [(0, 0.05, 100), (1, 0.05, 155), (2, 0.05, 194), (3, 0.05, 231), (0, 0.01, 506)],
)
def test_it_counts_down_to_the_review_that_opens_it(errors, limit, needed):
    assert assess(errors, 50, limit, FIRST).further_reviews == needed - 50
    assert assess(errors, needed - 1, limit, FIRST).state == "collecting"
    opened = assess(errors, needed, limit, FIRST)
    assert (opened.state, opened.further_reviews) == ("open", 0)


def test_no_reviews_rule_out_nothing():
    result = assess(0, 0, 0.05, FIRST)
    assert (result.state, result.lower, result.upper, result.further_reviews) == ("collecting", 0, 1, 100)


def test_cannot_tell_holds_the_gate_shut_without_failing_it():
    result = assess(20, 100, 0.05, FIRST, unsure=20)
    assert (result.state, result.lower, result.upper) == ("collecting", 0, upper_bound(20, 100, FIRST))


@pytest.mark.parametrize(("errors", "reviews"), [(0, 1), (5, 40), (40, 40), (30_000, 10**6)])
def test_the_bounds_are_wider_than_those_for_a_single_look(errors, reviews):
    result, (low, high) = assess(errors, reviews, 0.05, FIRST), rate(errors, reviews).interval
    assert result.lower <= low < high <= result.upper


def test_it_refuses_a_limit_that_no_evidence_could_meet():
    with pytest.raises(InputError, match="limit"):
        assess(0, 10, 0, FIRST)
