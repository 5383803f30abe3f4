import gzip
import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from judgments.core.telemetry import MAX_BATCH_LINES, MAX_INPUT_BYTES
from judgments.purposes.ingest.storing import SMALL_COHORT
from judgments.purposes.models import Purpose, Record
from tests.judgments.purposes.guarded import Guarded, failure, receipt, record

ENFORCED_DENIAL = record("deny", id="d", mode="ENFORCE", run_id="r")


def post(client, body):
    return client.post("/api/v1/records", body, content_type="application/json")


def test_a_first_record_makes_its_purpose_in_shadow(guard):
    assert guard.send(record(mode="ENFORCE")) == {"accepted": 1, "duplicates": 0, "rejected": []}
    assert (guard.read()["mode"], guard.gate["state"]) == ("SHADOW", "collecting")


def test_an_id_counts_once_and_records_without_one_are_never_merged(guard):
    lines = [record(id="a"), record(id="a"), record(id=7), record(), record()]
    assert guard.send(*lines) == {"accepted": 4, "duplicates": 1, "rejected": []}
    assert guard.send(*lines, record(id="7")) == {"accepted": 2, "duplicates": 4, "rejected": []}
    assert guard.read()["records"] == 6


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ("{not json", "JSON"),
        (record(elapsed_ms=float("nan")), "field “elapsed_ms”: It must be a number, not null."),
        (record(reason="a\0b"), "reason"),
        (record(status="OK"), "“OK” is not allowed here. Write one of DECIDED"),
        (record(at="01/03/2026"), "is not a time"),
        (record(id="x" * 201), "id"),
        (record(id=10**40), "id"),
        (record(scenario="x" * 5000), "scenario"),
        (record(input="x" * MAX_INPUT_BYTES), "input"),
        (record(elapsed_ms=-1), "elapsed_ms"),
        (record(probability=1.5), "probability"),
        (record(input_tokens=10**19), "input_tokens"),
        (record(mode="MAYBE"), "mode"),
        (record(purpose="a/b"), "purpose"),
        (record(at="0001-01-01T00:00:00+10:00"), "at"),
        (record(type=["receipt"]), "type"),
        ({"purpose": "guard"}, "version"),
        (receipt("executed"), "decision_id"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_line_is_rejected_by_number_and_the_others_are_kept(guard, bad, named):
    answer = guard.send(record(), "", bad, record())
    assert (answer["accepted"], [each["line"] for each in answer["rejected"]]) == (2, [3])
    assert named in answer["rejected"][0]["reason"]
    assert guard.read()["records"] == 2


def test_a_record_may_be_wrapped_over_several_lines(guard):
    wrapped = json.dumps(record(id="a")).replace(' "mode"', '\n "mode"')
    assert guard.send(wrapped, wrapped) == {"accepted": 1, "duplicates": 1, "rejected": []}


@pytest.mark.parametrize("first", ["[1]", '{"purpose": "guard",', "{"])
def test_a_bad_first_line_costs_only_itself(guard, first):
    answer = guard.send(first, record())
    assert (answer["accepted"], [each["line"] for each in answer["rejected"]]) == (1, [1])


def test_an_array_on_one_line_is_rejected_by_element(guard):
    answer = post(guard.client, json.dumps([record(), 5, record(elapsed_ms=float("nan")), record()])).json()
    assert (answer["accepted"], [each["line"] for each in answer["rejected"]]) == (2, [2, 3])


def test_nul_inside_an_input_or_a_recommendation_is_kept(guard):
    assert guard.send(record(input={"text": "a\0b"}, recommendation="x\0"))["accepted"] == 1
    assert Record.objects.get().input_value == {"text": "a\0b"}


def test_a_batch_over_the_limit_is_refused_whole(guard):
    body = gzip.compress((json.dumps(record()) + "\n").encode() * (MAX_BATCH_LINES + 1))
    response = post(guard.client, body)
    assert response.status_code == 413
    assert "10,000 lines" in response.json()["detail"]
    assert not Purpose.objects.exists()


def test_an_ingest_token_may_send_and_read_a_policy_and_nothing_else(api):
    application = Guarded(api("ingest"))
    application.send(record())
    assert application.call("GET", "/policy")["mode"] == "SHADOW"
    application.call("GET", "", 403)
    application.call("PUT", "/mode", 403, mode="OFF")
    assert post(api("reviewer"), "").status_code == 403


def test_shadow_denials_would_block_and_block_nothing(guard):
    guard.send(
        *[record("deny", scenario="shipped")] * 30, *[record(scenario="lost")] * 68, failure("deny"), failure()
    )
    read = guard.read()
    assert [read[key] for key in ("records", "would_block", "blocked", "errors")] == [100, 30, 0, 2]
    assert [read["scenarios"][name]["would_block"] for name in ("shipped", "lost")] == [30, 0]
    assert read["errors_by_reason"] == {"TIMEOUT": 2}


@pytest.mark.parametrize("names", [{"decision_id": "d"}, {"run_id": "r"}])
def test_receipts_join_in_any_order(guard, names):
    lines = [ENFORCED_DENIAL, *(receipt(each, **names) for each in ("blocked", "executed", "executed"))]
    for number, order in enumerate(itertools.permutations(lines, 4)):
        if number % 4 == 0:
            for line in order:
                guard.send(line | {"purpose": f"p{number}"})
            read = guard.client.get(f"/api/v1/purposes/p{number}").json()
            assert read["blocked"] == 0
            assert read["contradictions"] == {
                "denied_yet_executed": 1,
                "executed_twice": 1,
                "unknown_outcome": 0,
            }


def test_only_a_receipt_confirms_a_block(guard):
    guard.send(ENFORCED_DENIAL, failure(id="f", mode="ENFORCE"), receipt("blocked", decision_id="f"))
    assert (guard.read()["blocked"], guard.read()["unconfirmed_denials"]) == (0, 1)
    guard.send(receipt("unknown", decision_id="d"))
    assert guard.read()["contradictions"]["unknown_outcome"] == 1
    assert guard.send(*[receipt("blocked", decision_id="d", id="same")] * 2)["duplicates"] == 1
    read = guard.read()
    assert (read["blocked"], read["unconfirmed_denials"], read["contradictions"]["unknown_outcome"]) == (
        1,
        0,
        0,
    )
    assert [each["id"] for each in guard.read("/records?show=blocked")["records"]] == ["d"]


def test_running_the_allowed_call_of_a_decision_is_no_contradiction(guard):
    guard.send(
        ENFORCED_DENIAL | {"recommendation": {"deniedCalls": "c2"}},
        receipt("executed", decision_id="d", call_id="c1"),
        receipt("blocked", decision_id="d", call_id="c2"),
    )
    assert (guard.read()["blocked"], set(guard.read()["contradictions"].values())) == (1, {0})


def test_a_runs_receipt_stops_confirming_once_it_could_be_another_decisions(guard):
    guard.send(ENFORCED_DENIAL, receipt("blocked", run_id="r"))
    assert guard.read()["blocked"] == 1
    guard.send(ENFORCED_DENIAL | {"id": "other"})
    assert (guard.read()["blocked"], guard.read()["contradictions"]["unknown_outcome"]) == (0, 2)


def test_an_input_may_come_before_or_after_its_record_and_is_never_replaced(guard):
    def late(id, input):
        return {"type": "input", "purpose": "guard", "decision_id": id, "input": input}

    guard.send(late("a", "early"), record(id="b", input=None))
    assert guard.read()["without_input"] == 1
    guard.send(record(id="a", input=None), late("b", False))
    assert guard.send(late("a", "changed"))["duplicates"] == 1
    assert {each.key: each.input_value for each in Record.objects.all()} == {"a": "early", "b": False}
    assert guard.read()["without_input"] == 0


def test_dropped_counts_add_up_and_unknown_usage_is_not_zero(guard):
    dropped = {"type": "dropped", "purpose": "guard", "count": 5, "id": "x"}
    guard.send(dropped, dropped, dropped | {"id": "y"}, record())
    assert (guard.read()["dropped"], guard.read()["usage"]["input_tokens"]) == (10, None)
    guard.send(record(input_tokens=7, output_tokens=1))
    assert guard.read()["usage"] == {"calls": 2, "with_usage": 1, "input_tokens": 7, "output_tokens": 1}


def test_a_timeline_shares_out_the_end_to_end_time(guard):
    guard.send({"type": "outcome", "run_id": "r", "end_to_end_ms": 2000})
    guard.send(
        record(run_id="r", at="2026-05-01T10:00:01Z", elapsed_ms=500),
        record(run_id="r", at="2026-05-01T12:00:00+02:00", purpose="router"),
        {"type": "outcome", "run_id": "r", "succeeded": False},
    )
    timeline = guard.client.get("/api/v1/timeline?run_id=r").json()
    assert [(step["purpose"], step["share"]) for step in timeline["steps"]] == [
        ("router", 0.05),
        ("guard", 0.25),
    ]
    assert (timeline["share"], timeline["succeeded"]) == (0.3, False)


def test_latency_is_never_below_the_true_percentile_and_within_a_hundredth(guard):
    chance = random.Random(1)
    times = sorted(chance.lognormvariate(7, 1) for _ in range(400))
    guard.send(*[record(elapsed_ms=time) for time in times], *[record(mode="OFF", elapsed_ms=0)] * 300)
    guard.send(*[record(status="SKIPPED", elapsed_ms=0)] * 300)
    for name, true in (("p50", times[199]), ("p95", times[379])):
        assert true <= guard.read()["latency_ms"][name] <= true * 1.01 + 1


def test_stand_ins_stay_out_of_real_totals(guard):
    guard.send(record(stand_in="replayed"), record(model="synthetic-not-a-model"))
    assert (guard.read()["records"], guard.read()["stand_in"]) == (2, "replayed and synthetic")
    guard.send(record())
    assert [guard.read()[key] for key in ("records", "stand_in", "left_out")] == [1, None, 2]


def test_derived_records_enter_no_decision_count(guard):
    call = {"status": "COMPLETED", "reason": "ROUTED", "elapsedMillis": 9000, "estimatedUsd": 0.002}
    decision = record("fast", purpose="phase-routing")
    assert (
        guard.send(decision, call, call | {"estimatedUsd": None}, decision | {"purpose": "routing-call"})[
            "accepted"
        ]
        == 4
    )
    read = guard.client.get("/api/v1/purposes/phase-routing").json()
    assert (read["records"], read["latency_ms"]["p95"]) == (1, 100)
    purpose = Purpose.objects.get()
    assert (purpose.generation_calls, purpose.priced_generation_calls, purpose.generation_usd) == (3, 1, 0.002)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.jsonl", "\ufeff" + json.dumps(record("deny", elapsed_ms=475)) + "\r\nnonsense\r\n"),
        (
            "r.csv",
            "Purpose;version;mode;status;reason;Elapsed ms\nguard;1;shadow;decided;DENY;474,5\nguard;1;;;;\n",
        ),
        (
            "points.csv",
            "purpose;version;mode;status;reason;elapsed_ms;probability\n"
            "guard;1;SHADOW;DECIDED;DENY;475;0,1\nguard;1;SHADOW;DECIDED;DENY;1.200;0,1\n",
        ),
        (
            "r.log",
            "Record[purpose=guard, version=v1, mode=SHADOW, status=DECIDED, reason=DENY, elapsed=PT0.475S, "
            "recommendation={deniedCalls=c1,c2}]\nRecord[cut",
        ),
        (
            "events.json",
            json.dumps({"events": [{"type": "jev.decision", "payload": record("deny", elapsed_ms=475)}, 3]}),
        ),
    ],
)
def test_an_uploaded_file_keeps_its_good_lines(guard, signed_in, name, content):
    page = signed_in("editor").post("/purposes/upload/", {"file": SimpleUploadedFile(name, content.encode())})
    assert "Stored 1 line." in page.text
    assert "1 rejected" in page.text
    assert (guard.read()["would_block"], guard.read()["latency_ms"]["p50"]) == (1, 475)


@pytest.mark.django_db(transaction=True)
def test_senders_at_once_lose_and_double_nothing(api):
    senders = [Guarded(api("ingest", f"sender-{number}")) for number in range(4)]
    lines = [record("deny", id=number, purpose=name) for number in range(200) for name in ("guard", "other")]

    def send(sender):
        mine = random.sample(lines, len(lines))
        accepted = sum(sender.send(*mine[start : start + 50])["accepted"] for start in range(0, 400, 50))
        connection.close()
        return accepted

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(send, senders)) == 400
    assert Guarded(api("viewer")).read()["would_block"] == 200
    assert sorted(Record.objects.filter(purpose__name="guard").values_list("position", flat=True)) == [
        *range(200)
    ]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite plans without statistics")
@pytest.mark.django_db(transaction=True)
def test_postgresql_knows_how_large_a_new_purpose_has_grown(guard):
    guard.send(*(record(id=number) for number in range(SMALL_COHORT)))
    [explained] = json.loads(Record.objects.filter(purpose=Purpose.objects.get()).explain(format="json"))
    assert explained["Plan"]["Plan Rows"] == pytest.approx(SMALL_COHORT, rel=0.2)
