import msgspec
import numpy as np
import pytest
from scipy.stats import binom

from judgments.core.errors import InputError
from judgments.core.statistics.certification import certify_threshold, lowest_passing_row, starts
from judgments.core.statistics.floors import clean_labels_needed
from judgments.core.statistics.risk_coverage import RiskTable, risk_table
from judgments.core.statistics.targets import Advice, p_values
from tests.judgments.core.statistics.samples import SEEDS, answers, copied, shuffled


def one_score(cases, mistakes):
    return certify_threshold(np.ones(cases), np.arange(cases) >= mistakes, max_error=0.05)


def test_the_fewest_labels_that_can_certify():
    assert (clean_labels_needed(0.05), clean_labels_needed(0.01)) == (59, 299)
    assert one_score(59, 0).threshold
    assert not one_score(58, 0).threshold


@pytest.mark.parametrize(
    ("groups", "expected"),
    [(100, [59]), (500, [125, 250]), (2000, [200, 500, 1000]), (5000, [100, 500, 1250, 2500])],
)
def test_more_labels_afford_more_starts(groups, expected):
    assert starts(groups, 0.05, 0.05) == expected


def test_p_values_of_whole_and_fractional_counts():
    found = p_values([130, 250, 400, 500, 130, 100, 7], [1, 4, 12, 30, 2, 0.4, 7], 0.05)
    assert found == pytest.approx([0.00997, 0.00457, 0.03551, 0.86915, 0.03948, 0.013875, 1], abs=5e-6)


@pytest.mark.parametrize(("first_mistakes", "row"), [(1, 2), (2, 1)])
def test_a_failed_start_loses_its_share(first_mistakes, row):
    enforced, mistakes = np.array([130, 250, 400, 500]), np.array([first_mistakes, 4, 12, 30])
    assert lowest_passing_row([RiskTable(1 / enforced, enforced, mistakes)], 0.05, 0.05) == row


@pytest.mark.parametrize("seed", range(24))
def test_it_agrees_with_walking_row_by_row(seed):
    scores, correct, _ = answers(seed, count=[90, 700, 6000][seed % 3])
    correct[np.argsort(-scores)[: seed // 2]] = False  # Confident mistakes make early starts fail.
    table, waiting = risk_table(scores, correct), starts(len(scores), 0.06, 0.05)
    share, budget, expected = 0.05 / len(waiting), 0, None
    chances = binom.cdf(table.mistakes, table.enforced, 0.06)
    for threshold, enforced, chance in zip(table.thresholds, table.enforced, chances, strict=True):
        budget += share * sum(start <= enforced for start in waiting)
        waiting = [start for start in waiting if start > enforced]
        if budget and chance <= budget:
            expected = threshold
        else:
            budget = 0
    assert certify_threshold(scores, correct, max_error=0.06).threshold == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_neither_row_order_nor_copies_matter(seed):
    rows = answers(seed)
    certificate = certify_threshold(*rows, max_error=0.13)
    assert certificate.threshold
    assert certify_threshold(*shuffled(*rows), max_error=0.13) == certificate
    assert certify_threshold(*copied(*rows), max_error=0.13).threshold == certificate.threshold
    assert msgspec.json.decode(msgspec.json.encode(certificate))["threshold"] == certificate.threshold


@pytest.mark.parametrize("is_right", [True, False])
def test_the_rate_over_cases_must_meet_the_target_too(is_right):
    groups, scores = np.r_[np.arange(150), [150] * 200], np.ones(350)
    correct = (groups < 150) | is_right
    copies_drawn_apart = certify_threshold(scores, correct, groups, np.arange(350), max_error=0.05)
    assert copies_drawn_apart.threshold == (1 if is_right else None)
    # One family that is most of the traffic says too little about the next such family.
    assert certify_threshold(scores, correct, groups, max_error=0.05).threshold is None


def test_a_refusal_gives_advice_and_no_threshold():
    refusal = one_score(100, 2)
    assert (refusal.threshold, refusal.floor) == (None, 59)
    assert refusal.advice == Advice("more_labels", 455)
    assert str(refusal.advice) == "about 455 more labels"


@pytest.mark.parametrize(
    ("cases", "mistakes", "outlook"),
    [
        (0, 0, "too_few_to_tell"),
        (5, 0, "too_few_to_tell"),
        (100, 6, "too_few_to_tell"),
        (100, 30, "out_of_reach"),
    ],
)
def test_it_promises_no_number_that_it_cannot_estimate(cases, mistakes, outlook):
    assert one_score(cases, mistakes).advice == Advice(outlook, None)


@pytest.mark.parametrize("share", [0, 1, 5, -0.1, np.nan, 1e-300])
@pytest.mark.parametrize("name", ["max_error", "delta"])
def test_it_refuses_a_target_that_is_no_share(name, share):
    with pytest.raises(InputError, match=f"{name}.*0.05 for 5%"):
        certify_threshold(*answers(0), **{"max_error": 0.05, name: share})
