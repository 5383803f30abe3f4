"""Every combination, against the rules written out a second time in the plainest way."""

from itertools import combinations_with_replacement, product
from statistics import median
from typing import get_args

import pytest

from judgments.core.areas.requirements.opinion import Opinion, Status, conclude, conclude_all_of
from judgments.core.errors import InputError
from judgments.core.requirements.joining import vote
from judgments.core.requirements.panels import Panel
from judgments.core.requirements.v6.checks import stops
from judgments.core.requirements.v6.shapes import StopRule

PASS, FAIL, ABSTAIN, NOT_APPLICABLE, ERROR = Status
RULES = ["majority", "consensus", "all-must-pass", "weighted", "median", "conjunctive"]

# FAIL, ERROR, ABSTAIN, PASS and NOT_APPLICABLE: "+" for some, "0" for none, "." for any.
ROSTER_TABLE = {
    "+....": "FAIL",
    "0+...": "INCONCLUSIVE",
    "00+..": "INCONCLUSIVE",
    "000+.": "PASS",
    "0000+": "NOT_APPLICABLE",
}


def by_the_table(statuses):
    row = ["+" if status in statuses else "0" for status in (FAIL, ERROR, ABSTAIN, PASS, NOT_APPLICABLE)]
    [conclusion] = [
        conclusion
        for pattern, conclusion in ROSTER_TABLE.items()
        if all(wanted in (".", found) for wanted, found in zip(pattern, row, strict=True))
    ]
    return conclusion


@pytest.mark.parametrize("size", range(1, 6))
def test_every_roster_concludes_by_the_table(size):
    for statuses in product(Status, repeat=size):
        assert conclude(statuses) == by_the_table(statuses)
        all_of = "FAIL" if FAIL in statuses else "PASS" if set(statuses) == {PASS} else "INCONCLUSIVE"
        assert conclude_all_of(statuses) == all_of


def test_an_empty_roster_has_no_conclusion():
    with pytest.raises(ValueError, match="empty"):
        conclude([])


def by_hand(panel, statuses):
    if len(statuses) == 1:
        return statuses[0]
    if NOT_APPLICABLE in statuses and panel.on_not_applicable == "refuse":
        return ERROR
    if ERROR in statuses and panel.on_error == "propagate":
        return ERROR
    as_fail = {FAIL: True, ERROR: panel.on_error == "fail", NOT_APPLICABLE: panel.on_not_applicable == "fail"}
    votes = [
        (status == PASS, weight)
        for status, weight in zip(statuses, panel.weights, strict=True)
        if status == PASS or as_fail.get(status)
    ]
    if not votes:
        return NOT_APPLICABLE if set(statuses) == {NOT_APPLICABLE} else ABSTAIN
    scores = [score for score, _ in votes]
    if panel.rule == "majority" and sum(scores) * 2 == len(scores):
        return Status(panel.tie)
    if panel.rule == "consensus" and len(set(scores)) > 1:
        return ABSTAIN
    passes = {
        "majority": sum(scores) * 2 > len(scores),
        "weighted": sum(score * weight for score, weight in votes) * 2 >= sum(weight for _, weight in votes),
        "median": median(scores) >= 0.5,
    }
    return PASS if passes.get(panel.rule, all(scores)) else FAIL


@pytest.mark.parametrize("rule", RULES)
def test_every_panel_of_up_to_four_votes_by_its_rule(rule):
    ties = ["FAIL", "PASS", "ABSTAIN"] if rule == "majority" else ["FAIL"]
    for size, tie, on_error, on_not_applicable in product(
        range(1, 5), ties, ["propagate", "fail", "abstain"], ["refuse", "exclude", "fail"]
    ):
        panel = Panel(rule, (3, 1, 2, 1)[:size], 0.5, tie, on_error, on_not_applicable)
        # Order matters only to the weighted rule.
        seatings = (
            product(Status, repeat=size) if rule == "weighted" else combinations_with_replacement(Status, size)
        )
        for statuses in seatings:
            opinions = [Opinion(status, "") for status in statuses]
            assert vote(panel, opinions).status == by_hand(panel, statuses), (panel, statuses)


@pytest.mark.parametrize(
    ("panel", "status"),
    [
        (Panel("weighted", threshold=0.6), PASS),
        (Panel("weighted", threshold=0.61), FAIL),
        (Panel("weighted", (1, 1, 3)), FAIL),
        (Panel("weighted", (1e308, 1e308, 1e308), 0.6), PASS),
        (Panel("median", threshold=0.8), PASS),
        (Panel("median", threshold=0.81), FAIL),
        (Panel("conjunctive", threshold=0.1), PASS),
        (Panel("conjunctive", threshold=0.11), FAIL),
    ],
)
def test_probabilities_are_scores_and_equal_passes(panel, status):
    scores = [(PASS, 0.9), (PASS, 0.8), (FAIL, 0.1)]
    assert vote(panel, [Opinion(status, "", probability=score) for status, score in scores]).status == status


def test_a_broken_framework_never_counts_as_a_fail():
    opinions = [Opinion(PASS, ""), Opinion.error("stage_failed", "crashed")]
    assert vote(Panel("majority", on_error="fail"), opinions).reason_code == "errors_propagated"


@pytest.mark.parametrize(("weights", "seats"), [((), 0), ((1,), 2), ((1, 0), 2), ((1, float("inf")), 2)])
def test_it_refuses_an_empty_panel_and_bad_weights(weights, seats):
    with pytest.raises(InputError):
        vote(Panel("weighted", weights), [Opinion(PASS, "")] * seats)


def test_each_tier_rule_stops_where_it_says():
    on_status = {
        "STOP_ON_CONCLUSIVE": [PASS, FAIL],
        "STOP_ON_CONCLUSION_PASS": [PASS],
        "STOP_ON_CONCLUSION_FAIL": [FAIL],
        "FINAL_TIER": list(Status),
    }
    for status, *opinions in product(Status, repeat=3):
        expected = {rule for rule, statuses in on_status.items() if status in statuses}
        expected |= {"STOP_ON_ANY_OPINION_FAIL"} if FAIL in opinions else set()
        expected |= {"STOP_ON_ALL_OPINIONS_PASS"} if opinions == [PASS, PASS] else set()
        assert {rule for rule in get_args(StopRule) if stops(rule, status, opinions)} == expected
