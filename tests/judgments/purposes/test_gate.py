from unittest.mock import ANY

import pytest

from judgments.purposes.gate.pool import LATEST_RECORDS
from judgments.purposes.models import Record
from tests.judgments.purposes.guarded import clean_traffic, failure, make_policy, record, routing

ROUTING = routing(0.05)


def test_five_per_cent_opens_at_exactly_the_hundredth_clean_review(guard):
    guard.send(*[record("billing")] * 120, failure(), record(status="INCONCLUSIVE", recommendation="billing"))
    gate = guard.start(**ROUTING)
    assert (gate["reviews"]["needed"], gate["attempt"]["labels"]) == (100, ["billing"])
    gates = [guard.label(item)["gate"] for _ in range(10) for item in guard.next(10)]
    assert [gate["reviews"]["needed"] for gate in gates] == [*range(99, -1, -1)]
    assert [gate["state"] for gate in gates] == ["collecting"] * 99 + ["open"]
    assert gates[-1]["rates"][0]["upper"] == pytest.approx(0.04963, abs=1e-5)


def test_many_mistakes_fail_it(guard):
    guard.send(*[record("billing", "shipping")] * 8)
    guard.start(**ROUTING)
    guard.review_all()
    assert (guard.gate["state"], guard.gate["title"], guard.blockers) == (
        "failing",
        "Not ready",
        ["enforced_error"],
    )


def test_traffic_with_nothing_to_deny_says_nothing_about_false_approvals(guard):
    guard.send(*[record()] * 30)
    guard.start()
    guard.review_all()
    assert (guard.gate["state"], guard.rates) == (
        "collecting",
        {"false_approvals": (0, 0), "false_blocks": (0, 30)},
    )


@pytest.mark.parametrize(
    ("fallback", "approvals", "blocks"), [("deny", 1, 2), ("allow", 2, 1), ("escalate", 1, 1)]
)
def test_the_fallback_applies_to_failed_and_abstained_records(guard, fallback, approvals, blocks):
    should_allow = [*[record()] * 4, record("deny", "allow"), failure("allow")]
    should_deny = [*[record("deny")] * 2, record("allow", "deny"), record("deny", status="INCONCLUSIVE")]
    guard.send(*should_allow, *should_deny)
    guard.start(fallback=fallback, max_enforced_error=0.25)
    guard.review_all()
    assert guard.rates == {
        "false_approvals": (approvals, 4),
        "false_blocks": (blocks, 6),
        "enforced_error": (2, 8),
    }


def test_cannot_tell_is_a_mistake_that_never_fails_the_gate_by_itself(guard):
    guard.send(*[record("allow", "cannot tell")] * 10, record("deny", "cannot tell"))
    guard.start()
    guard.review_all()
    assert (guard.gate["state"], guard.rates) == (
        "collecting",
        {"false_approvals": (10, 10), "false_blocks": (1, 1)},
    )


def test_it_asks_for_more_traffic_only_while_nothing_is_left_to_review(guard):
    def next_step():
        step = guard.read()["next_step"]
        return step["text"], step["button"]

    review = ("Review the sample.", "Review")
    more_traffic = ("Send more traffic: no record is left to draw.", "See the traffic")
    guard.send(record(run_id="a"))
    guard.start()
    assert next_step() == review
    (held,) = guard.next()
    assert next_step() == review
    guard.label(held)
    assert next_step() == more_traffic
    guard.send(record(stand_in="replayed"))
    assert next_step() == more_traffic
    guard.send(record(run_id="b"))
    assert next_step() == review


def test_an_unreviewed_draw_holds_back_all_later_ones(guard, colleague, monkeypatch):
    monkeypatch.setattr("judgments.purposes.reviews.queue.OVERTAKEN_BY", 1000)
    guard.send(*clean_traffic())
    guard.start()
    (first,) = colleague.next()
    guard.review_all()
    assert (guard.gate["state"], guard.gate["reviews"]["counted"], guard.gate["reviews"]["held_back"]) == (
        "collecting",
        0,
        43,
    )
    colleague.label(first)
    assert guard.gate["state"] == "open"


def test_only_real_calls_of_that_version_and_model_are_drawn(guard):
    others = [
        record(version="v0"),
        record(model="m0"),
        record(model=None),
        record(mode="OFF"),
        failure(version="v0"),
    ]
    guard.send(*others, record(stand_in="replayed"), record(id="decided"), failure(id="failed"))
    guard.start()
    assert {each["decision_id"] for each in guard.review_all()} == {"decided", "failed"}
    assert guard.gate["pool"] == {
        "records": 2,
        "calls": 2,
        "failed_calls": 1,
        "p95_ms": 100,
        "failure_rate": 0.5,
        "dropped": 0,
        "rejected": 0,
        "since": ANY,
    }


def test_practice_on_stand_ins_never_opens_it(guard):
    guard.send(*clean_traffic(stand_in="synthetic"))
    guard.start()
    assert (guard.next(), guard.blockers[0]) == ([], "no_records")
    guard.start(is_practice=True)
    assert len(guard.review_all()) == 44
    assert guard.blockers == ["practice"]
    guard.enforce(409)


@pytest.mark.parametrize(
    ("later", "blocker"),
    [
        ([record(elapsed_ms=1000.2)] * 3, "latency"),
        ([failure(elapsed_ms=5000)] * 3, "latency"),
        ([failure(), failure(status="CANCELLED")] * 3, "failure_rate"),
        ([record(model="m2")], "stale"),
        ([record(model=None)], "stale"),
        ([record(version="v2")], "stale"),
    ],
)
def test_unreviewed_traffic_can_shut_it(guard, later, blocker):
    guard.open_the_gate()
    guard.send(*later)
    assert guard.blockers == [blocker]
    assert guard.enforce(409)["blockers"][0]["code"] == blocker


def test_an_earlier_version_is_no_change_and_a_stray_one_fades(guard):
    guard.send(record(version="v0"))
    guard.start()
    guard.send(record())
    assert "stale" not in guard.blockers
    guard.send(record(version="v0"), *[record()] * (LATEST_RECORDS - 1))
    assert "stale" in guard.blockers
    guard.send(record())
    assert "stale" not in guard.blockers


def test_each_new_attempt_needs_more_and_the_same_terms_restart_nothing(guard):
    guard.send(record("billing"))
    assert guard.start(**ROUTING)["reviews"]["needed"] == 100
    guard.review_all()
    assert guard.start(**ROUTING)["reviews"]["needed"] == 99
    assert guard.start(**ROUTING, max_p95_ms=999)["reviews"]["needed"] > 100
    again = guard.start(**ROUTING)
    assert (again["attempt"]["number"], again["reviews"]["needed"]) == (1, 99)


def test_a_required_scenario_must_pass_by_itself(guard):
    guard.send(*clean_traffic(scenario="common"), record(scenario="rare"))
    guard.start(scenarios=["rare"])
    guard.review_all()
    states = {(rate["scenario"], rate["state"]) for rate in guard.gate["rates"]}
    assert (guard.gate["state"], states) == ("collecting", {(None, "open"), ("rare", "collecting")})


def pick(guard, key):
    guard.hand_pick(key, reason="a complaint")
    return guard.label(guard.next()[0])


def test_a_hand_picked_record_enters_no_bound_and_stays_in_the_pool(guard):
    guard.send(record(id="a"))
    guard.start()
    assert pick(guard, "a")["hand_picked"] is True
    assert guard.rates["false_blocks"] == (0, 0)
    assert [each["number"] for each in guard.review_all()] == [1]


def test_a_hand_picked_mistake_vetoes_across_attempts_until_an_admin_lifts_it(guard, colleague):
    guard.open_the_gate()
    guard.send(record("allow", "deny", id="bad"))
    item = pick(guard, "bad")
    assert (guard.gate["state"], guard.blockers) == ("failing", ["veto"])
    guard.start(max_p95_ms=900)
    assert guard.blockers[0] == "veto"
    guard.start()
    colleague.call("POST", f"/reviews/{item['id']}/lift-veto", 403, reason="fine")
    guard.call("POST", f"/reviews/{item['id']}/lift-veto", 422, reason=" ")
    guard.call("POST", f"/reviews/{item['id']}/lift-veto", reason="Within the agreed rate.")
    assert guard.gate["state"] == "open"


@pytest.mark.parametrize(
    "terms",
    [
        {"max_false_blocks": None},
        {"max_false_approvals": None, "max_false_blocks": None},
        {"max_false_approvals": 5},
        {"max_false_approvals": 0},
        {"max_false_approvals": float("nan")},
        {"max_failure_rate": 2},
        {"max_p95_ms": float("inf")},
        {"version": ""},
        {"version": "a\0"},
        {"max_false_aprovals": 0.01},
    ],
)
def test_unusable_terms_are_refused(guard, terms):
    guard.send(record())
    guard.start(422, **terms)
    assert guard.blockers == ["no_attempt"]


def test_a_policy_fixes_the_terms_and_another_makes_the_evidence_stale(guard):
    guard.send(record(version="refunds v1"))
    guard.call("PUT", "/policy", policy=make_policy().pk)
    guard.start(422)
    assert guard.start(version=None)["attempt"]["version"] == "refunds v1"
    read = guard.call("PUT", "/policy", policy=make_policy(2).pk)
    assert read["gate"]["blockers"][0]["code"] == "stale"
    assert "refunds v2" in read["alerts"][0]


@pytest.mark.parametrize(("fallback", "approvals"), [("deny", (0, 0)), ("allow", (1, 1))])
def test_a_guard_gets_no_credit_for_what_it_skipped(guard, fallback, approvals):
    guard.send(record(), failure("deny", status="SKIPPED", reason="NOTHING_TO_DECIDE"))
    guard.start(fallback=fallback)
    guard.review_all()
    assert guard.rates["false_approvals"] == approvals


def test_an_attempt_may_start_before_the_first_record(guard):
    guard.client.post("/api/v1/purposes", {"name": "guard"}, content_type="application/json")
    assert guard.start(**ROUTING)["blockers"][0]["code"] == "no_records"
    guard.send(record("billing"))
    assert guard.next()[0]["labels"] == ["billing", "cannot tell"]


def test_every_call_of_a_hand_picked_record_is_reviewed(guard):
    guard.send(record(recommendation={"c1": "allow", "c2": "deny"}))
    guard.start()
    guard.call("POST", f"/records/{Record.objects.get().pk}/hand-pick", 201)
    assert [item["about"] for item in guard.next(2)] == ["c1", "c2"]
