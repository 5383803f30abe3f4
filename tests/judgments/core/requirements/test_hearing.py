import asyncio
from itertools import product

import pytest
from msgspec.structs import replace

from judgments.core.areas import area_of
from judgments.core.areas.requirements.opinion import Status
from judgments.core.backends.base import BackendSpec
from judgments.core.cases import Case
from judgments.core.decisions import Failure, Reply
from judgments.core.errors import InputError
from judgments.core.questions import Answer
from judgments.core.requirements.document import definition_from_markdown
from judgments.core.requirements.reliance import Action, Reliance, apply_policy, is_approved
from judgments.core.requirements.replay import replay_of
from judgments.core.requirements.verdict import Jury, Total
from judgments.core.thresholds import Thresholds
from tests.judgments.core.requirements.juries import Scripted, judge, rules

PASS, FAIL, ABSTAIN, NOT_APPLICABLE, ERROR = Status
BROKEN = Reply(failure=Failure("HTTP_500"), raw="<html>")


def statuses(verdict):
    return list(verdict.statuses.values())


@pytest.mark.parametrize("mode", ["structured", "whole-roster"])
@pytest.mark.parametrize(
    ("probabilities", "conclusion", "action"),
    [
        ([0.9] * 5 + [0.1] * 8, "FAIL", "RELY"),
        ([0.9] * 6, "PASS", "RELY"),
        ([0.9] * 51 + [0.5], "INCONCLUSIVE", "ESCALATE"),
    ],
)
def test_it_concludes_by_the_roster_table(mode, probabilities, conclusion, action):
    verdict = judge(rules(len(probabilities)), Scripted(probabilities), mode=mode)
    assert (verdict.conclusion, apply_policy(verdict).action) == (conclusion, action)
    assert len(verdict.invocations) == (len(probabilities) if mode == "structured" else 1)


def test_both_cuts_include_their_edge_and_can_be_moved():
    judged = Scripted([0.8, 0.7999, 0.2001, 0.2, 0.7 + 0.1])
    assert statuses(judge(rules(5), judged)) == [PASS, ABSTAIN, ABSTAIN, FAIL, PASS]
    assert statuses(judge(rules(5), judged, pass_at=0.9, fail_at=0.3)) == [
        ABSTAIN,
        ABSTAIN,
        FAIL,
        FAIL,
        ABSTAIN,
    ]


def test_a_crashed_call_spoils_only_its_member_and_a_fail_stops_nothing():
    verdict = judge(rules(4), Scripted([0.1, RuntimeError("boom"), BROKEN, 0.9]))
    assert statuses(verdict) == [FAIL, ERROR, ERROR, PASS]
    assert verdict.invocations[2].raw == "<html>"
    assert verdict.usage["input_tokens"] == Total(20, invocations=2)
    assert verdict.usage["cost_usd"] == Total(None, invocations=0)


def test_a_spent_budget_leaves_the_rest_as_errors():
    verdict = judge(rules(2), Scripted([0.9, 0.9], delay=5), budget_ms=10)
    assert (statuses(verdict), len(verdict.invocations)) == ([ERROR, ERROR], 1)


def test_cancellation_is_not_a_status():
    with pytest.raises(asyncio.CancelledError):
        judge(rules(1), Scripted([asyncio.CancelledError()]))


def test_a_whole_roster_points_to_one_invocation_whose_usage_counts_once():
    reply = (
        "Here goes.\n**RULE-1**: pass - fine\n- `RULE-2`: Cannot_Determine — unclear\nOBSERVATION RULE-1: odd"
    )
    verdict = judge(rules(2), Scripted(reply), mode="whole-roster")
    assert [(member.judgment.reasoning, member.invocation_ids) for member in verdict.members] == [
        ("fine", ["a/roster"]),
        ("unclear", ["a/roster"]),
    ]
    assert (verdict.usage["input_tokens"].value, verdict.usage["output_tokens"].value) == (100, 0)
    assert verdict.observations == ["RULE-1: odd"]


@pytest.mark.parametrize(
    ("second_line", "expected"),
    [
        ("RULE-2: NOT_APPLICABLE - it is dry", [FAIL, NOT_APPLICABLE]),
        ("Overall: PASS - looks good\nISO-8601: dates are fine", [FAIL, ERROR]),
        ("RULE-2: PASSED - fine", [FAIL, ERROR]),
        ("RULE-2: PASS-FAIL unclear", [FAIL, ERROR]),
        ("RULE-2: PASS", [FAIL, ERROR]),
        ("RULE-2: PASS - ", [FAIL, ERROR]),
        ("RULE-2: PASS or FAIL - unsure", [FAIL, ERROR]),
        ("RULE-2: PASS - fine\nRULE-3: PASS - not asked", [ERROR, ERROR]),
        ("RULE-2: PASS - fine\nRULE-2: PASS - again", [ERROR, ERROR]),
    ],
)
def test_a_bad_line_spoils_its_member_and_an_unbound_reply_spoils_all(second_line, expected):
    reply = f"RULE-1: FAIL - broken\n{second_line}"
    verdict = judge(rules(2, conditional=[2]), Scripted(reply), mode="whole-roster")
    assert (statuses(verdict), verdict.invocations[0].text) == (expected, reply)


@pytest.mark.parametrize(
    ("reply", "code", "original"),
    [
        ("RULE-1: NOT_APPLICABLE - skip it", "undeclared_not_applicable", NOT_APPLICABLE),
        ("RULE-1: FAIL - no\nRULE-7: FAIL - other", "protocol_unbound", FAIL),
        (" ", "protocol_unbound", None),
    ],
)
def test_a_refused_answer_is_kept_beside_its_treatment(reply, code, original):
    verdict = judge(rules(1), Scripted(reply))
    [attempt] = verdict.members[0].attempts
    assert (verdict.conclusion, attempt.judgment.reason_code) == ("INCONCLUSIVE", code)
    assert (attempt.refused and attempt.refused.status) == original


def test_evidence_by_requirement_must_match_the_roster():
    backend = Scripted([0.9, 0.9])
    judge(rules(2), backend, evidence={"RULE-2": "two", "RULE-1": "one"})
    with pytest.raises(InputError, match="differs from the roster in RULE-2"):
        judge(rules(2), backend, evidence={"RULE-1": "one"})
    with pytest.raises(InputError, match="no evidence"):
        judge(rules(2), backend, evidence=None)
    assert [request.state for request in backend.requests] == ["one", "two"]


def test_a_cascade_asks_the_next_tier_only_what_is_unsettled():
    cheap, dear = Scripted([0.9, 0.5, BROKEN, 0.1, 0.5]), Scripted([0, 0.1, 0.9, 1, BROKEN])
    verdict = judge(rules(5), cheap, dear, rule="cascade")
    assert statuses(verdict) == [PASS, FAIL, PASS, FAIL, ERROR]
    assert [id for request in dear.requests for id in request.questions] == ["RULE-2", "RULE-3", "RULE-5"]
    assert [attempt.judgment.status for attempt in verdict.members[2].attempts] == [ERROR, PASS]
    assert verdict.members[4].judgment.reason_code == "no_tier_decided"
    assert verdict.elapsed_ms == pytest.approx(sum(call.elapsed_ms for call in verdict.invocations))


def test_a_panel_votes_on_each_requirement_and_keeps_every_opinion():
    seats = [Scripted([0.9, 0.9]), Scripted([0.9, 0.1]), Scripted([0.1, 0.1])]
    verdict = judge(rules(2), *seats, rule="majority")
    assert statuses(verdict) == [PASS, FAIL]
    assert [attempt.judgment.status for attempt in verdict.members[0].attempts] == [PASS, PASS, FAIL]
    assert statuses(judge(rules(2), *seats, rule="weighted", weights=[1, 1, 9])) == [FAIL, FAIL]


@pytest.mark.parametrize("rule", ["weighted", "median"])
def test_members_who_all_fail_a_requirement_never_add_up_to_a_pass(rule):
    verdict = judge(rules(1), Scripted([0.6]), Scripted([0.7]), rule=rule, fail_at=0.7, pass_at=0.9)
    assert (verdict.conclusion, verdict.jury.panel.threshold) == ("FAIL", 0.8)


@pytest.mark.parametrize(("names", "rule"), [("", None), ("ab", None), ("aa", "majority"), ("ab", "dice")])
def test_it_refuses_a_jury_that_is_not_fully_described(names, rule):
    with pytest.raises(InputError):
        Jury.of([BackendSpec(name, "offline") for name in names], rule)


def test_a_replay_is_marked_has_no_latency_or_usage_and_is_not_relied_on():
    _, backends = replay_of(judge(rules(2), Scripted([0.9, 0.9])))
    replayed = judge(rules(2), *backends)
    assert (replayed.conclusion, replayed.stand_in, replayed.elapsed_ms) == ("PASS", "replayed", None)
    assert {(call.elapsed_ms, call.input_tokens) for call in replayed.invocations} == {(None, None)}
    assert apply_policy(replayed).action == "ESCALATE"
    assert statuses(judge(rules(2).replace("thing 2", "more"), *backends)) == [PASS, ERROR]
    assert statuses(judge(rules(2), *backends, evidence="other work")) == [ERROR, ERROR]


def test_the_similarity_model_is_never_relied_on():
    verdict = replace(judge(rules(1), Scripted([0.9])), jury=Jury([BackendSpec("local", "local")]))
    assert (verdict.conclusion, apply_policy(verdict).action) == ("PASS", "ESCALATE")


def test_approval_needs_pass_and_the_latest_decision_to_be_rely():
    for token, action in product(["PASS", "FAIL", "CANNOT_DETERMINE", "NOT_APPLICABLE"], [*Action, None]):
        verdict = judge(rules(1, conditional=[1]), Scripted(f"RULE-1: {token} - because"))
        decisions = [Reliance(Action.RELY, "at first", "a"), Reliance(action, "later", "b")]
        assert is_approved(verdict, decisions) == (token == "PASS" and action == "RELY")
        assert not is_approved(verdict, [])
        assert apply_policy(verdict).action == ("RELY" if token in ("PASS", "FAIL") else "ESCALATE")


@pytest.mark.parametrize(
    "policy",
    [lambda verdict: 1 / 0, lambda verdict: None, lambda verdict: ("RELY", " "), lambda v: v.members.clear()],
)
def test_a_broken_policy_is_recorded_beside_the_intact_verdict(policy):
    verdict = judge(rules(1), Scripted([0.9]))
    reliance = apply_policy(verdict, policy)
    assert (reliance.action, verdict.conclusion) == (None, "PASS")
    assert reliance.reason.startswith("The policy failed")


def test_a_case_is_scored_by_requirement_and_by_conclusion():
    area = area_of(definition_from_markdown(rules(3, conditional=[3]), "rules", mode="whole-roster"))
    case = Case("work", expected={"RULE-1": False, "RULE-3": "not applicable", "RULE-9": "unselected"})
    reply = Reply(text="RULE-1: PASS - a\nRULE-2: CANNOT_DETERMINE - b\nRULE-3: NOT_APPLICABLE - c")
    assert [
        (item.key, item.gold, item.status, item.answer) for item in area.items(case, {"roster": reply})
    ] == [
        ("RULE-1", "FAIL", "answered", "PASS"),
        ("RULE-2", None, "abstained", None),
        ("RULE-3", "NOT_APPLICABLE", "answered", "NOT_APPLICABLE"),
        ("conclusion", "FAIL", "abstained", None),
    ]
    assert {item.status for item in area.items(case, {})} == {"error"}
    assert {item.answer for item in area.baseline(case)} == {"PASS"}


@pytest.mark.parametrize("expected", ["PASS", {"RULE-1": "ABSTAIN"}, {"rule one": "PASS"}])
def test_gold_that_cannot_match_is_refused(expected):
    with pytest.raises(InputError, match="expected"):
        area_of(definition_from_markdown(rules(2), "rules")).items(Case("work", expected=expected), {})


def test_the_scored_conclusion_follows_a_moved_band_as_a_fresh_verdict_would():
    area = area_of(definition_from_markdown(rules(2), "rules", mode="whole-roster"))
    for probabilities in product([0.1, 0.3, 0.5, 0.6, 0.9], repeat=2):
        answers = {id: Answer(probability=value) for id, value in zip(area.ids, probabilities, strict=True)}
        item = area.items(Case("work"), {"roster": Reply(answers)})[-1]
        fresh = judge(rules(2), Scripted(probabilities), fail_at=0.3, pass_at=0.6)
        assert (area.rule(Thresholds(0.3, 0.6), item.kind).label(item) or "INCONCLUSIVE") == fresh.conclusion
