import msgspec
import numpy as np
import pytest
from scipy.stats import binom

from judgments.core.statistics.bands import Side, certify_band
from judgments.core.statistics.cuts import middle_cut, short_cut
from judgments.core.statistics.targets import Advice
from judgments.core.thresholds import Thresholds
from tests.judgments.core.statistics.samples import SEEDS, copied, shuffled, yes_no_answers
from tests.simulations.thresholds import band_for


def certify(should_deny, should_allow, **options):
    gold_allow = np.arange(len(should_deny) + len(should_allow)) >= len(should_deny)
    return band_for(np.r_[should_deny, should_allow], gold_allow, **options)


@pytest.mark.parametrize(("cases", "tolerated"), [(72, 0), (100, 0), (200, 3)])
def test_more_cases_tolerate_more_mistakes(cases, tolerated):
    p = np.linspace(0.1, 0.9, cases)
    cuts = certify(p, p).thresholds
    assert (cuts.says_yes(p).sum(), cuts.says_no(p).sum()) == (tolerated, tolerated)


def test_one_side_short_of_labels_certifies_no_band():
    result = certify([0.1] * 71, [0.9] * 142)
    assert (result.thresholds, result.floors) == (None, [72, 72])
    assert result.obstacle == "too_few_labels"
    assert result.advice == Advice("more_labels", 3)  # One case in three should be denied.


@pytest.mark.parametrize("fallback", ["deny", "allow", "escalate"])
def test_overlapping_sides_meet_in_the_middle(fallback):
    result = certify([0.1] * 80, [0.32] * 80, fallback=fallback)
    assert result.thresholds == Thresholds(0.21, 0.21)


def test_a_tie_at_the_limit_abstains():
    result = certify([0.1] * 190 + [0.5] * 10, [0.5] * 10 + [0.9] * 190)
    assert result.thresholds == Thresholds(0.5, 0.51)


@pytest.mark.parametrize("fallback", ["deny", "allow"])
def test_a_fallback_that_decides_needs_one_cut_for_both_sides(fallback):
    close = certify([0.1] * 195 + [0.6] * 5, [0.4] * 5 + [0.9] * 195, fallback=fallback)
    assert (close.thresholds, close.obstacle, close.advice.outlook) == (None, "no_single_cut", "more_labels")
    assert certify([0.1, 0.6] * 100, [0.4, 0.9] * 100, fallback=fallback).advice == Advice("out_of_reach")


@pytest.mark.parametrize(
    ("fallback", "obstacle"), [("deny", "fixed_mistakes"), ("allow", None), ("escalate", None)]
)
def test_failed_calls_count_against_the_side_that_the_fallback_harms(fallback, obstacle):
    result = certify([0.1] * 200, [0.9] * 196 + [np.nan] * 4, fallback=fallback)
    assert (bool(result.thresholds), result.obstacle) == (obstacle is None, obstacle)


def test_no_cut_can_keep_out_mistakes_made_with_certainty():
    result = certify([0.1] * 150 + [1] * 50, [0.9] * 200)
    assert (result.thresholds, result.obstacle, result.advice) == (
        None,
        "confident_mistakes",
        Advice("out_of_reach"),
    )


def test_a_single_target_has_all_of_delta_and_one_cut():
    assert certify([0.3] * 59, [0.9], blocks=None).thresholds == Thresholds(0.31, 0.31)
    assert certify([0.3], [0.9] * 59, approvals=None).thresholds == Thresholds(0.9, 0.9)


@pytest.mark.parametrize("fallback", ["deny", "escalate"])
@pytest.mark.parametrize("should_allow", [[], [0.9] * 100, [0.9] * 99 + [np.nan]])
def test_a_missing_class_is_too_few_to_tell(should_allow, fallback):
    assert certify([], should_allow, fallback=fallback).advice == Advice("too_few_to_tell")


@pytest.mark.parametrize("is_right", [True, False])
def test_the_rate_over_cases_must_meet_the_limit_too(is_right):
    p, groups = np.r_[[0.1] * 150, [0.1 if is_right else 1] * 200], np.r_[np.arange(150), [150] * 200]
    side = Side(False, 0.05, p, groups, draws=np.arange(350))
    assert bool(certify_band([side], p, 151, may_abstain=False).thresholds) == is_right


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("fallback", "target"), [("escalate", 0.03), ("deny", 0.15), ("allow", 0.15)])
def test_the_band_as_written_in_json_passes_both_tests(seed, fallback, target):
    p, gold_allow, _ = yes_no_answers(seed)
    p[:8] = np.nan
    result = band_for(p, gold_allow, approvals=target, blocks=target, fallback=fallback)
    low, high = msgspec.json.decode(msgspec.json.encode(result))["thresholds"].values()
    actions = np.select([p >= high, p < low], ["allow", "deny"], fallback)
    for wrong_action, cases in [("allow", ~gold_allow), ("deny", gold_allow)]:
        assert binom.cdf(np.sum(actions[cases] == wrong_action), cases.sum(), target) <= 0.025
    if low < high:  # No looser cut would have passed.
        next_to_allow = p >= p[p < high].max()
        assert binom.cdf(np.sum(next_to_allow & ~gold_allow), np.sum(~gold_allow), target) > 0.025


@pytest.mark.parametrize("seed", SEEDS)
def test_neither_row_order_nor_copies_matter(seed):
    rows = yes_no_answers(seed)
    result = band_for(*rows)
    assert result.thresholds
    assert band_for(*shuffled(*rows)) == result
    assert band_for(*copied(*rows)).thresholds == result.thresholds


def test_cuts_are_as_short_as_the_scores_allow():
    assert short_cut(0.35, no=0.35, yes=0.6) == 0.36
    assert short_cut(0.483142, no=0.483142, yes=0.48339) == 0.4832
    assert short_cut(0, no=0, yes=1e-30) == 1e-30
    assert middle_cut(0.2, 0.21) == 0.205
    assert middle_cut(0.5, np.nextafter(0.5, 1)) > 0.5
