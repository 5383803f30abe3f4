"""Against today's way: baselines, what was done, and the application's own fields."""

import re
from urllib.parse import urlencode

import pytest

from judgments.purposes.models import Record
from tests.judgments.purposes.guarded import failure, receipt, record, routing


def test_a_record_may_hold_only_an_input_and_todays_answer(guard):
    assert guard.send({"purpose": "guard", "input": "Hi", "baseline": "large"})["accepted"] == 1
    stored = Record.objects.get()
    assert (stored.cohort.version, stored.status, stored.reason) == ("today", "SKIPPED", "NOT_ASKED")
    assert (stored.baseline_value, stored.agrees, guard.read()["latency_ms"]["p95"]) == ("large", None, None)


@pytest.mark.parametrize("told", [{"reason": "TIMEOUT"}, {"elapsed_ms": 2000}, {"recommendation": "deny"}])
def test_a_call_without_its_status_is_not_taken_for_no_call(guard, told):
    assert guard.send({"purpose": "guard", "input": "Hi", "baseline": "large"} | told)["accepted"] == 0


def test_a_field_that_is_too_large_to_keep_costs_only_itself(guard):
    guard.send(record(trace_id="t-1", dump="x" * 20_000))
    assert Record.objects.get().extra_value == {"trace_id": "t-1", "fields too large to keep": 1}


def routed(id, said, today, right=None, **fields):
    return record(said, right, id=id, run_id=f"task-{id}", reason="DECIDED", baseline=today, **fields)


def ids(guard, query):
    return sorted(each["id"] for each in guard.read(f"/records?{query}")["records"])


def test_it_counts_agreement_and_which_was_right(guard):
    guard.send(
        routed("a", "x", "x"), routed("b", "x", "y"), routed("c", "x", "y", "y"), routed("d", "x", "x", "z")
    )
    guard.send(routed("e", "x", "y"), routed("f", "x", "y", "cannot tell"), failure(baseline="x"), record("x"))
    guard.start(**routing(0.25))
    guard.review_all()
    reviewed = {
        "both_right": 1,
        "only_model_right": 2,
        "only_today_right": 1,
        "neither_right": 1,
        "cannot_tell": 1,
    }
    assert guard.read()["against_today"] == {
        "with_baseline": 7,
        "compared": 6,
        "agreed": 2,
        "reviewed": reviewed,
    }
    shown = [
        ids(guard, f"show={show}") for show in ("agrees", "differs", "only_model_right", "only_today_right")
    ]
    assert shown == [["a", "d"], ["b", "c", "e", "f"], ["b", "e"], ["c"]]
    # Labels are carried to a new attempt, and must not count twice.
    guard.start(**routing(0.2))
    guard.review_all()
    assert guard.read()["against_today"]["reviewed"] == reviewed


def test_the_page_counts_what_each_of_its_links_lists(guard, signed_in):
    guard.send(routed("a", "x", "x"), routed("b", "x", "y"), routed("c", "x", "y"), routed("d", "x", "y", "y"))
    guard.send(*(receipt("executed", decision_id="a") for _ in range(2)))
    guard.start(**routing(0.25))
    guard.review_all()
    page = signed_in("viewer").get(guard.page).text
    counts = {show: int(count) for show, count in re.findall(r'records/\?show=(\w+)">(\d+)</a>', page)}
    assert counts == {show: len(ids(guard, f"show={show}")) for show in counts}
    expected = {"differs": 3, "only_model_right": 2, "only_today_right": 1, "executed_twice": 1}
    assert counts.items() >= (expected | {"denied_yet_executed": 0}).items()


def test_a_selection_agrees_only_if_every_candidate_does(guard):
    parts = [{"key": "find", "label": "yes"}, {"key": "pay", "label": "no"}]
    guard.send(*(record(id=pay, parts=parts, baseline={"find": "yes", "pay": pay}) for pay in ("yes", "no")))
    assert (ids(guard, "show=agrees"), ids(guard, "show=differs")) == (["no"], ["yes"])


def test_lists_and_the_timeline_show_what_was_done_but_not_while_a_review_waits(guard, signed_in):
    guard.send(
        routed("a", "small", "large", trace_id="4bf92"), receipt("executed", decision_id="a", done="taken")
    )
    guard.send(failure(id="b", run_id="task-a"), receipt("executed", run_id="task-a", done="of-the-task"))
    pages = signed_in("viewer")
    addresses = [
        f"{guard.page}records/",
        "/purposes/timeline/?run=task-a",
        *(each.get_absolute_url() for each in Record.objects.all()),
    ]

    def shown():
        documents = [guard.read("/records"), guard.client.get("/api/v1/timeline?run_id=task-a").json()]
        texts = [
            *map(str, documents),
            *(pages.get(address).text.partition("<main")[2] for address in addresses),
        ]
        return [[word for word in ("large", "taken", "4bf92", "of-the-task") if word in text] for text in texts]

    assert all({"large", "taken"} <= set(words) for words in shown()[:5])
    guard.start(**routing(0.25))
    guard.next()
    assert shown() == [[]] * 6
    assert ids(guard, "search=4bf92") == []


def test_stops_by_the_fallback_are_counted_apart_from_denials(guard):
    parts = [{"key": "c1", "label": "deny"}, {"key": "c2", "state": "undecided"}]
    records = [failure(id="failed"), record("deny", id="denied"), record("deny", id="both", parts=parts)]
    guard.send(
        *(each | {"mode": "ENFORCE"} for each in [*records, failure(id="let-through")]), failure(id="shadow")
    )
    guard.send(*(receipt("blocked", decision_id=id) for id in ("failed", "denied", "shadow")))
    guard.send(*(receipt("blocked", decision_id="both", call_id=call) for call in ("c1", "c2")))
    guard.send(receipt("executed", decision_id="let-through"))
    assert (guard.read()["stopped_by_fallback"], guard.read()["blocked"]) == (2, 2)
    assert ids(guard, "show=stopped_by_fallback") == ["both", "failed"]


@pytest.mark.parametrize(
    ("text", "found"),
    [("a", ["a"]), ("task-b", ["b"]), ("4BF9", ["a"]), ('"hi"', ["b"]), ("%", []), ("über", ["b"])],
)
def test_a_record_is_found_by_its_id_its_task_or_the_applications_own_fields(guard, text, found):
    guard.send(routed("a", "x", "y", trace_id="4bf92"), routed("b", "x", "y", extra={"note": 'ÜBER "hi"'}))
    assert ids(guard, urlencode({"search": text})) == found


@pytest.mark.parametrize(("text", "found"), [("LAMP", ["a"]), ("über", ["b"]), ("text", ["b"]), ("tex", ["b"])])
def test_a_record_is_found_by_the_words_of_its_input_and_not_by_the_name_of_a_field(guard, text, found):
    guard.send(record(id="a", input={"text": "My lamp"}), record(id="b", input={"text": "ÜBER a text"}))
    assert ids(guard, urlencode({"search": text})) == found
