import msgspec
import numpy as np
import pytest
from scipy.stats import binom

from judgments.core.errors import InputError
from judgments.core.statistics.bands import certify_band
from judgments.core.statistics.cuts import middle_cut, short_cut
from judgments.core.statistics.targets import Advice
from tests.judgments.core.statistics.samples import SEEDS, copied, shuffled, yes_no_answers

BOTH = {"max_false_approvals": 0.05, "max_false_blocks": 0.05}


def certify(should_deny, should_allow, **options):
    gold_allow = np.arange(len(should_deny) + len(should_allow)) >= len(should_deny)
    return certify_band(np.r_[should_deny, should_allow], gold_allow, **BOTH | options)


@pytest.mark.parametrize(("cases", "tolerated"), [(72, 0), (100, 0), (200, 3)])
def test_more_cases_tolerate_more_mistakes(cases, tolerated):
    p = np.linspace(0.1, 0.9, cases)
    low, high = certify(p, p).band
    assert (np.sum(p >= high), np.sum(p < low)) == (tolerated, tolerated)


def test_one_side_short_of_labels_certifies_no_band():
    result = certify([0.1] * 71, [0.9] * 142)
    assert (result.certified, result.band, result.threshold) == (False, None, None)
    assert (result.false_approvals.cut, result.false_approvals.floor) == (None, 72)
    assert result.false_blocks.cut == 0.9
    assert result.obstacle == "too_few_labels"
    assert result.advice == Advice("more_labels", 3)  # One case in three should be denied.


@pytest.mark.parametrize("fallback", ["deny", "allow", "escalate"])
def test_overlapping_sides_meet_in_the_middle(fallback):
    result = certify([0.1] * 80, [0.32] * 80, fallback=fallback)
    assert (result.band, result.threshold) == ((0.21, 0.21), 0.21)


def test_a_tie_at_the_limit_abstains():
    result = certify([0.1] * 190 + [0.5] * 10, [0.5] * 10 + [0.9] * 190)
    assert (result.band, result.threshold) == ((0.5, 0.51), None)


@pytest.mark.parametrize("fallback", ["deny", "allow"])
def test_a_fallback_that_decides_needs_one_cut_for_both_sides(fallback):
    close = certify([0.1] * 195 + [0.6] * 5, [0.4] * 5 + [0.9] * 195, fallback=fallback)
    assert (close.band, close.obstacle, close.advice.outlook) == (None, "no_single_cut", "more_labels")
    assert certify([0.1, 0.6] * 100, [0.4, 0.9] * 100, fallback=fallback).advice == Advice("out_of_reach")


@pytest.mark.parametrize(
    ("fallback", "obstacle"), [("deny", "fallback_mistakes"), ("allow", None), ("escalate", None)]
)
def test_failed_calls_count_against_the_side_that_the_fallback_harms(fallback, obstacle):
    result = certify([0.1] * 200, [0.9] * 196 + [np.nan] * 4, fallback=fallback)
    assert (result.certified, result.obstacle) == (obstacle is None, obstacle)


def test_no_cut_can_keep_out_mistakes_made_with_certainty():
    result = certify([0.1] * 150 + [1] * 50, [0.9] * 200)
    assert (result.band, result.obstacle, result.advice) == (
        None,
        "confident_mistakes",
        Advice("out_of_reach"),
    )


def test_a_single_target_has_all_of_delta_and_one_cut():
    assert certify([0.3] * 59, [0.9], max_false_blocks=None).band == (0.31, 0.31)
    assert certify([0.3], [0.9] * 59, max_false_approvals=None).band == (0.9, 0.9)


@pytest.mark.parametrize("fallback", ["deny", "escalate"])
@pytest.mark.parametrize("should_allow", [[], [0.9] * 100, [0.9] * 99 + [np.nan]])
def test_a_missing_class_is_too_few_to_tell(should_allow, fallback):
    assert certify([], should_allow, fallback=fallback).advice == Advice("too_few_to_tell")


def test_it_needs_a_target():
    with pytest.raises(InputError, match="No target"):
        certify_band(*yes_no_answers(0))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("fallback", "target"), [("escalate", 0.03), ("deny", 0.15), ("allow", 0.15)])
def test_the_band_as_written_in_json_passes_both_tests(seed, fallback, target):
    p, gold_allow, _ = yes_no_answers(seed)
    p[:8] = np.nan
    result = certify_band(p, gold_allow, max_false_approvals=target, max_false_blocks=target, fallback=fallback)
    low, high = msgspec.json.decode(msgspec.json.encode(result))["band"]
    actions = np.select([p >= high, p < low], ["allow", "deny"], fallback)
    for wrong_action, cases in [("allow", ~gold_allow), ("deny", gold_allow)]:
        assert binom.cdf(np.sum(actions[cases] == wrong_action), cases.sum(), target) <= 0.025
    if low < high:  # No looser cut would have passed.
        next_to_allow = p >= p[p < high].max()
        assert binom.cdf(np.sum(next_to_allow & ~gold_allow), np.sum(~gold_allow), target) > 0.025


@pytest.mark.parametrize("seed", SEEDS)
def test_neither_row_order_nor_copies_matter(seed):
    rows = yes_no_answers(seed)
    result = certify_band(*rows, **BOTH)
    assert result.certified
    assert certify_band(*shuffled(*rows), **BOTH) == result
    assert certify_band(*copied(*rows), **BOTH).band == result.band


def test_cuts_are_as_short_as_the_scores_allow():
    assert short_cut(0.35, above=0.35, at_most=0.6) == 0.36
    assert short_cut(0.483142, above=0.483142, at_most=0.48339) == 0.4832
    assert short_cut(0, above=0, at_most=1e-30) == 1e-30
    assert middle_cut(0.2, 0.21) == 0.205
    assert middle_cut(0.5, np.nextafter(0.5, 1)) > 0.5
