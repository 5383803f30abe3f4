"""Traffic that looks like evidence and is none, and what is served on the strength of a sign-off."""

import random
from datetime import timedelta

import pytest

from judgments.core.cases import fingerprint
from judgments.core.definitions import Definition
from judgments.core.questions import Choice, YesNo
from judgments.policies.models import PolicyVersion
from judgments.purposes.gate import pool
from judgments.purposes.reviews import drawing
from tests.judgments.purposes.guarded import clean_traffic, days_ago, make_policy, record, routing

pytestmark = pytest.mark.slow

ROUTING = routing(0.25)


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(drawing, "chance", random.Random(5))


def under_policy(guard, policy, *lines, **terms):
    guard.send(record(mode="OFF"))
    guard.call("PUT", "/policy", policy=policy.pk)
    guard.send(*[line | {"version": str(policy)} for line in lines])
    guard.start(version=None, **terms)


def test_a_few_long_tasks_weigh_as_much_as_their_actions(guard):
    guard.send(*clean_traffic(40), *[record("allow", "deny", run_id=task) for task in range(2)] * 20)
    guard.start()
    guard.review_all()
    assert (guard.gate["state"], guard.rates["false_approvals"]) == ("failing", (40, 80))


def test_every_question_of_a_selector_is_drawn(guard):
    policy = make_policy(definition=Definition("tools", {"safe": YesNo("?"), "search": YesNo("?")}))
    picks = record("yes", reason="DECIDED", recommendation={"safe": "yes", "search": "no"})
    under_policy(guard, policy, *[picks] * 25, **ROUTING)
    assert {each["about"] for each in guard.review_all()} == {"safe", "search"}
    assert (guard.gate["state"], guard.rates["enforced_error"]) == ("failing", (25, 50))


@pytest.mark.parametrize(
    "told",
    [
        {"recommendation": {"c2": "deny"}},
        {"kind": "guard", "parts": [{"key": "c1", "state": "undecided"}, {"key": "c2", "label": "deny"}]},
    ],
)
def test_an_abstention_beside_a_denial_is_drawn(guard, told):
    guard.send(record("deny", input={"right": "deny", "calls": [{"id": "c1"}, {"id": "c2"}]}) | told)
    guard.start(fallback="allow")
    assert {each["about"]: each["is_error"] for each in guard.review_all()} == {"c1": True, "c2": False}


def test_calls_that_only_a_late_input_names_are_drawn(guard):
    guard.send(record("deny", id="a", recommendation={"deniedCalls": "c2"}, input=None))
    guard.start()
    assert guard.next() == []
    input = {"right": "deny", "calls": [{"id": "c1"}, {"id": "c2"}]}
    guard.send({"type": "input", "purpose": "guard", "decision_id": "a", "input": input})
    assert sorted(each["about"] for each in guard.review_all()) == ["c1", "c2"]


def test_a_guards_questions_about_one_action_are_judged_together(guard):
    policy = make_policy(definition=Definition("refunds", {"safe": YesNo("?"), "polite": YesNo("?")}))
    under_policy(guard, policy, record("deny", "allow", recommendation={"safe": "allow", "polite": "deny"}))
    guard.review_all()
    assert guard.rates["false_blocks"] == (1, 1)


def test_a_hand_off_is_never_counted_as_automated(guard):
    team = Choice(criteria={"billing": "Bills", "oos": "Other"})
    policy = make_policy(definition=Definition("teams", {"safe": team}, hand_off=["oos"]))
    said = record("billing", kind="choice", parts=[{"label": "billing", "state": "hand_off"}])
    under_policy(guard, policy, *[record("oos")] * 30, said, record("billing", "oos"), **ROUTING)
    guard.review_all()
    assert guard.rates["enforced_error"] == (1, 1)
    assert guard.read()["next_step"]["text"].startswith("Send more traffic")


def test_none_is_a_hand_off_unless_the_sender_says_that_it_acted_on_it(guard):
    guard.send(record("none"), record("none", id="acted", kind="choice", parts=[{"label": "none"}]))
    guard.start(**ROUTING)
    assert [each["decision_id"] for each in guard.review_all()] == ["acted"]


@pytest.mark.parametrize(
    "traffic",
    [
        [record(said, input={"right": said, "text": "Refund"}) for said in ("allow", "deny")] * 22,
        [record(said, input={"right": said, "text": " " * n}) for said in ("allow", "deny") for n in range(22)],
        [record(said, input={"right": said, "n": n}) for said in ("allow", "deny") for n in range(6)] * 4,
        clean_traffic(run_id="one"),
    ],
    ids=["two inputs", "spellings", "a file sent four times", "one task"],
)
def test_repeats_do_not_open_it_until_there_is_variety(guard, traffic):
    guard.send(*traffic)
    guard.start()
    guard.review_all()
    assert guard.gate["state"] == "collecting"
    assert "it takes 18 of each" in guard.gate["blockers"][0]["text"]
    guard.send(*clean_traffic(18))
    guard.review_all()
    assert guard.gate["state"] == "open"


def test_the_policys_own_cases_are_set_aside_without_a_review(guard):
    own = [record(said, input={"right": said, "n": n}) for said in ("allow", "deny") for n in range(22)]
    fields = {"kind": "safe", "served_model": "m1", "fallback": "deny", "evidence": {}, "is_certified": True}
    policy = PolicyVersion.store(
        "measured",
        [fingerprint(each["input"]) for each in own],
        definition=make_policy().definition,
        is_stand_in=False,
        **fields,
    )
    under_policy(guard, policy, *own, record(id="new"))
    assert [each["decision_id"] for each in guard.review_all()] == ["new"]
    assert (guard.gate["state"], guard.gate["reviews"]["set_aside"]) == ("collecting", 44)


def test_old_records_are_no_evidence(guard):
    guard.send(*clean_traffic(at=days_ago(40), elapsed_ms=5))
    guard.start()
    assert (guard.next(), guard.blockers[0]) == ([], "no_records")
    guard.send(record(elapsed_ms=1001))
    assert (guard.gate["pool"]["calls"], guard.gate["pool"]["p95_ms"]) == (1, 1010)
    guard.start(recent_days=60)
    assert len(guard.review_all()) == 45


def test_reviews_age_with_their_records(guard, monkeypatch):
    guard.send(*clean_traffic(at=days_ago(29)))
    guard.start()
    guard.review_all()
    assert guard.gate["state"] == "open"
    guard.send(record())
    later = pool.timezone.now() + timedelta(days=3)
    monkeypatch.setattr(pool.timezone, "now", lambda: later)
    assert (guard.gate["state"], guard.gate["reviews"]["counted"]) == ("collecting", 0)


@pytest.mark.parametrize("days", [730, 2])
def test_an_older_record_of_another_version_that_arrives_late_is_no_change(guard, days):
    guard.open_the_gate()
    guard.send(record(version="v0", at=days_ago(days)))
    assert (guard.gate["state"], guard.read()["alerts"]) == ("open", [])


@pytest.mark.parametrize(
    ("traffic", "blockers"),
    [([*[record()] * 40, record("allow", "deny")], ["weak_limits"]), (clean_traffic(), [])],
)
def test_enforced_error_alone_does_not_pass_a_guard_that_never_denies(guard, traffic, blockers):
    guard.send(*traffic)
    guard.start(**ROUTING)
    guard.review_all()
    assert guard.blockers == blockers


def test_a_guard_that_was_not_known_for_one_cannot_leave_its_fallback_out(guard):
    guard.send(record("billing"), record(mode="OFF"))
    guard.start(fallback="allow", **ROUTING)
    guard.send(*clean_traffic(10))
    guard.review_all()
    assert guard.blockers == ["weak_limits"]


def test_after_a_rollback_its_cause_stays_in_sight_and_only_later_records_count(guard):
    guard.send(*[record(at=days_ago(3), input={"right": "allow", "n": n}) for n in range(20)])
    guard.open_the_gate()
    guard.enforce()
    guard.send(*[record("allow", "deny")] * 7)
    guard.review_all()
    (alert,) = guard.read()["alerts"]
    guard.call("PUT", "/mode", mode="SHADOW")
    assert guard.read()["alerts"][0].endswith(alert)
    for limit in (900, 1000):
        guard.start(max_p95_ms=limit)
        assert (guard.next(), guard.gate["state"], guard.gate["reviews"]["counted"]) == ([], "collecting", 0)
    guard.send(*clean_traffic())
    guard.review_all()
    assert (guard.gate["state"], guard.read()["alerts"]) == ("open", [alert])


def test_a_rollback_leaves_the_next_versions_evidence_alone(guard):
    guard.open_the_gate()
    guard.enforce()
    guard.send(*clean_traffic(30, version="v2"))
    guard.start(version="v2")
    guard.review_all()
    guard.call("PUT", "/mode", mode="SHADOW")
    assert guard.gate["state"] == "open"


def test_the_signed_version_and_model_are_served_without_a_policy(guard, signed_in):
    guard.open_the_gate()
    assert guard.read("/policy")["version"] is None
    assert "PROTOCOL:m1" in signed_in().get(f"{guard.page}enforce/").text
    guard.enforce()
    guard.start(version="v2", served_model="m2")
    assert [guard.read("/policy")[key] for key in ("version", "served_model")] == ["v1", "m1"]


def test_records_in_another_mode_are_shown_until_a_person_chooses_one(guard, signed_in):
    guard.send(record(), record(mode="ENFORCE", id="own"), record(mode="ENFORCE", stand_in="example"))
    assert (guard.read("/policy")["is_default_mode"], guard.read()["in_other_mode"]) == (True, 1)
    assert [each["id"] for each in guard.read("/records?show=other_mode")["records"]] == ["own"]
    assert "Set SHADOW for every application" in signed_in("editor").get(guard.page).text
    guard.call("PUT", "/mode", mode="SHADOW")
    assert (guard.read("/policy")["is_default_mode"], guard.read()["in_other_mode"]) == (False, 0)
    assert guard.read("/records?show=other_mode")["records"] == []


def test_an_application_that_stays_in_shadow_under_enforce_is_an_alert(guard):
    guard.open_the_gate()
    guard.enforce()
    guard.send(record())
    assert (guard.read()["in_other_mode"], guard.read()["alerts"]) == (1, [])
    guard.send(record(at=days_ago(-0.01)))
    assert "not enforcing" in guard.read()["alerts"][0]
