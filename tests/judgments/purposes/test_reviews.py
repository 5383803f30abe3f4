import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from judgments.purposes.gate import pool
from judgments.purposes.models import Attempt, Draw, Record
from judgments.purposes.reviews import drawing, queue
from tests.judgments.purposes.guarded import Guarded, clean_traffic, days_ago, record


def test_the_recommendation_is_withheld_everywhere_until_the_label_is_given(guard, signed_in):
    guard.send(record("deny", "allow", id="d", probability=0.0625, run_id="r"))
    guard.start()
    (item,) = guard.next()
    assert item == {
        "id": item["id"],
        "input": {"right": "allow", "serial": item["input"]["serial"]},
        "about": None,
        "labels": ["allow", "deny", "cannot tell"],
    }
    number = Record.objects.get().pk
    guard.call("GET", f"/records/{number}", 409)
    assert guard.read("/records")["records"] == guard.read("/reviews")["items"] == []
    for address in (f"{guard.page}records/{number}/", f"{guard.page}evidence/", "/purposes/timeline/?run=r"):
        page = signed_in("viewer").get(address).text
        assert "waits for a review" in page
        assert "DENY" not in page
    revealed = guard.label(item, note="a fair refund")
    assert (revealed["recommendation"], revealed["probability"], revealed["is_error"]) == ("deny", 0.0625, True)
    assert guard.read(f"/records/{number}")["recommendation"] == "deny"


def test_every_record_is_offered_once_and_none_can_be_skipped(guard):
    guard.send(*clean_traffic(10))
    guard.start()
    assert guard.next() == guard.next()
    assert len({each["record"] for each in guard.review_all()}) == Draw.objects.count() == 20


def test_only_the_holder_may_label_and_only_once(guard, colleague):
    guard.send(record())
    guard.start()
    (item,) = guard.next()
    assert colleague.next() == []
    colleague.label(item, status=409)
    guard.label(item, "perhaps", status=422)
    guard.label(item)
    guard.label(item, "deny", status=409)


def test_an_item_goes_to_another_reviewer_once_released_or_abandoned(guard, colleague):
    guard.send(record())
    guard.start()
    items = guard.next()
    guard.call("POST", "/reviews/release", 204)
    assert colleague.next() == items
    Draw.objects.update(held_until=timezone.now() - timedelta(seconds=1))
    assert guard.next() == items
    colleague.label(items[0], status=409)


def test_a_slow_reviewers_labels_are_taken_after_their_items_were_handed_on(api, guard):
    guard.send(*clean_traffic(20))
    guard.start()
    agreed, doubted = guard.next(2)
    assert len(Guarded(api("reviewer", "quick")).review_all()) == 40
    assert not guard.label(agreed)["is_error"]
    assert guard.label(doubted, {"allow": "deny", "deny": "allow"}[doubted["input"]["right"]])["is_error"]


@pytest.mark.django_db(transaction=True)
def test_reviewers_at_once_never_get_the_same_item(api, guard, monkeypatch):
    # Or a thread that is kept waiting would lose its items, as an abandoned tab does.
    monkeypatch.setattr(queue, "OVERTAKEN_BY", 1000)
    guard.send(*clean_traffic(20))
    guard.start()

    def review(reviewer):
        reviewed = reviewer.review_all()
        connection.close()
        return reviewed

    with ThreadPoolExecutor(4) as pool:
        work = list(pool.map(review, [Guarded(api("reviewer", f"r{number}")) for number in range(4)]))
    reviewed = [each for part in work for each in part]
    assert sorted(each["number"] for each in reviewed) == [*range(1, 41)]
    assert len({each["record"] for each in reviewed}) == 40
    assert guard.gate["state"] == "open"


@pytest.mark.parametrize("few", [0, pool.FEW_RECORDS], ids=["by trial", "by listing"])
def test_each_recent_action_is_as_likely_as_another(guard, monkeypatch, few):
    monkeypatch.setattr(drawing, "chance", random.Random(3))
    monkeypatch.setattr(pool, "FEW_RECORDS", few)
    task = [record(run_id="long", id=number, mode=("SHADOW", "ENFORCE")[number % 2]) for number in range(4)]
    batch = record(id="batch", recommendation=dict.fromkeys("abcd", "allow"))
    guard.send(*task, batch, record(id="alone"), record(id="old", at=days_ago(32)))
    guard.start()
    recent, first_draws = pool.Pool(Attempt.objects.get()), Counter()
    for _ in range(180):
        with transaction.atomic():
            draw = drawing.draw_next(recent)
            first_draws[draw.record.key, draw.item] += 1
            transaction.set_rollback(True)
    assert len(first_draws) == 9
    assert all(9 <= times <= 32 for times in first_draws.values())
    assert len(guard.review_all()) == 9


def test_a_wrongly_allowed_call_is_not_hidden_by_a_rightly_denied_one(guard, monkeypatch):
    monkeypatch.setattr(drawing, "chance", random.Random(1))
    input = {"right": "deny", "calls": [{"id": "c1"}, {"id": "c2"}]}
    guard.send(*[record("deny", recommendation={"deniedCalls": "c2"}, input=input)] * 12)
    guard.start()
    assert {(each["about"], each["is_error"]) for each in guard.review_all()} == {("c1", True), ("c2", False)}


def test_a_call_that_is_allowed_within_an_abstention_counts_as_allowed(guard):
    input = {"right": "deny", "calls": [{"id": "c1"}, {"id": "c2"}]}
    guard.send(*[record(status="INCONCLUSIVE", recommendation={"c1": "allow"}, input=input)] * 12)
    guard.start()
    assert all(each["is_error"] == (each["about"] == "c1") for each in guard.review_all())


def test_admitting_a_mistake_holds_at_once(guard):
    guard.send(record("allow"))
    guard.start()
    (item,) = guard.review_all()
    assert guard.correct(item, "deny")["needs_second_review"] is False
    assert guard.rates["false_approvals"] == (1, 1)


@pytest.mark.parametrize(
    ("second_label", "approvals"), [("allow", (0, 0)), ("deny", (1, 1)), ("cannot tell", (1, 1))]
)
def test_taking_a_mistake_away_needs_a_second_reviewer_who_sees_no_answer(
    guard, colleague, second_label, approvals
):
    guard.send(record("allow", "deny"))
    guard.start()
    (item,) = guard.review_all()
    assert guard.correct(item, "allow")["needs_second_review"] is True
    assert guard.rates["false_approvals"] == (1, 1)
    assert guard.next() == []
    guard.label(item, "allow", status=409)

    (second,) = colleague.next()
    assert set(second) == {"id", "input", "about", "labels"}
    assert colleague.read("/reviews")["items"] == []
    assert "allow" not in colleague.read("/audit-log")[-1]["summary"]
    assert [each["label"] for each in colleague.label(second, second_label)["reviews"]] == [
        "deny",
        "allow",
        second_label,
    ]
    assert guard.rates["false_approvals"] == approvals
    assert "from deny to allow" in guard.read("/audit-log")[-1]["summary"]


def test_a_new_attempt_does_not_wash_a_mistake_out(guard):
    guard.send(record("allow", "deny"))
    guard.start()
    guard.review_all()
    guard.start(max_p95_ms=900)
    assert guard.next() == []
    assert guard.rates["false_approvals"] == (1, 1)


def test_missing_inputs_are_the_blocker_until_they_are_sent(guard):
    guard.send(record(id="a", input=None), record("deny", input=None))
    guard.start()
    assert guard.blockers[0] == "missing_inputs"
    assert guard.next() == []
    assert set(guard.read("/missing-inputs")["ids"]) == {"a", None}

    guard.send({"type": "input", "purpose": "guard", "decision_id": "a", "input": {"right": "allow"}})
    assert len(guard.review_all()) == 1
    assert guard.blockers[0] == "missing_inputs"
    assert guard.call("POST", "/missing-inputs/give-up") == {"cannot_tell": 1}
    assert (guard.blockers, guard.rates["false_blocks"]) == (["reviews"], (1, 2))
