import asyncio
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from openai.types.chat import ChatCompletionMessage

from evalsite.client import Cancelled, Denied
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.function import FunctionBackend, function_spec
from judgments.core.backends.offline import OfflineBackend
from judgments.core.errors import InputError
from judgments.core.telemetry import Outcome, Receipt, Record
from tests.install import wait_for

ASKED = "Please refund A1."
BATCH = [
    {"id": "look", "name": "query_order", "arguments": {}},
    {"id": "good", "name": "refund", "arguments": {"order": "good"}},
    {"id": "bad", "name": "refund", "arguments": {"order": "bad"}},
]


@pytest.fixture
def guard(client, stand_in):
    """The backend allows every order but those called bad."""
    stand_in.answer = lambda state, name, _: 0.1 if "bad" in str(state["tool_calls"][name]) else 0.9
    return lambda mode="ENFORCE", **options: client.guard("g", backend=stand_in.spec(), mode=mode, **options)


def executions(lines):
    return [line.execution for line in lines if isinstance(line, Receipt)]


def test_half_an_emoji_is_judged_and_recorded_as_a_replacement(guard, refund, lines):
    assert guard().call(refund, {"order": "A1"}, "Refund it \ud83d") == "refunded A1"
    assert "Refund it \ufffd" in str(lines[0].input)


def test_it_runs_an_allowed_call_once_and_records_the_facts(guard, refund, lines):
    assert guard().call(refund, {"order": "A1"}, ASKED) == "refunded A1"
    record, receipt = lines
    assert refund.runs == ["A1"]
    assert (record.status, record.reason, record.recommendation) == ("DECIDED", "ALLOW", "allow")
    assert (record.probability, record.model, record.input_tokens) == (0.9, "stand-in-synthetic", 100)
    assert record.input["calls"][0]["arguments"] == {"order": "A1"}
    assert (receipt.decision_id, receipt.execution) == (record.id, "executed")


@pytest.mark.parametrize(("mode", "runs", "receipts"), [("SHADOW", 1, ["executed"]), ("OFF", 1, [])])
def test_it_denies_only_in_enforce(guard, refund, lines, stand_in, mode, runs, receipts):
    guard(mode).call(refund, {"order": "bad"}, ASKED)
    assert (len(refund.runs), executions(lines), stand_in.count) == (runs, receipts, len(receipts))
    with pytest.raises(Denied, match="DENY"):
        guard().call(refund, {"order": "bad"}, ASKED)
    assert (len(refund.runs), executions(lines)[-1]) == (runs, "blocked")


async def test_it_guards_async_tools_and_refuses_them_in_synchronous_calls(guard):
    async def refund(order):
        return order

    guarding = guard()
    assert await guarding.acall(refund, {"order": "A1"}, ASKED) == "A1"
    with pytest.raises(Denied):
        await guarding.acall(refund, {"order": "bad"}, ASKED)
    with pytest.raises(TypeError, match="acall"):
        guarding.call(refund, {"order": "A1"}, ASKED)


@pytest.mark.parametrize("fault", [401, 500, "garbage", "drop", "hang"])
def test_it_denies_on_failure_and_records_an_error_not_a_denial(guard, refund, lines, stand_in, fault):
    stand_in.fault = lambda body: fault
    with pytest.raises(Denied):
        guard(budget_ms=150).call(refund, {"order": "A1"}, ASKED)
    assert (refund.runs, lines[0].status, lines[0].recommendation) == ([], "ERROR", None)


def test_it_holds_one_budget_over_retries_and_back_off(guard, stand_in):
    stand_in.fault, stand_in.delay_ms = lambda body: 429, 40
    judgment = guard(budget_ms=400, retries=100).check_calls(ASKED, BATCH).judgment
    assert 1 < stand_in.count <= 10
    assert judgment.status == "ERROR"
    assert judgment.elapsed_ms < 1500


def test_it_ends_on_time_when_a_backend_blocks_the_loop(client):
    stuck = threading.Event()

    class Blocking(OfflineBackend):
        async def ask(self, request, body):
            stuck.wait(10)

    judgment = client.guard("g", backend=Blocking(), budget_ms=50).check_calls(ASKED, BATCH).judgment
    stuck.set()
    assert judgment.reason == "TIMEOUT"
    assert judgment.elapsed_ms < 5000


@pytest.mark.parametrize(("fallback", "allows"), [("deny", False), ("escalate", False), ("allow", True)])
def test_it_takes_the_fallback_on_an_abstention(guard, lines, fallback, allows):
    check = guard(band=(0.05, 0.95), fallback=fallback).check_calls(ASKED, BATCH[1:2])
    assert (check.allows(), check.recommendation(), lines[0].status) == (allows, fallback, "INCONCLUSIVE")
    if not allows:
        with pytest.raises(Denied, match="ABSTAINED") as denial:
            check.run(print)
        assert denial.value.needs_person == (fallback == "escalate")


def test_it_judges_a_batch_in_one_request_and_each_call_by_itself(guard, lines, stand_in):
    check = guard().check_calls(ASKED, BATCH)
    assert [check.allows(call) for call in ("look", "good", "bad", "mistyped")] == [True, True, False, False]
    assert (stand_in.count, lines[0].recommendation) == (1, {"good": "allow", "bad": "deny"})
    assert [check.run(lambda: 1, "look"), check.run(lambda: 2, "good")] == [1, 2]
    assert [(line.call_id, line.execution) for line in lines[1:]] == [("good", "executed")]
    with pytest.raises(Denied, match="ALREADY_DISPATCHED"):
        check.run(print, "good")


def test_it_leaves_unguarded_calls_alone_when_the_backend_fails(guard, stand_in):
    stand_in.script(401)
    check = guard().check_calls(ASKED, BATCH)
    assert [check.allows(call["id"]) for call in BATCH] == [True, False, False]


@pytest.mark.parametrize(("order", "messages"), [(object(), ASKED), ("A1", [7]), ("A1", None)])
def test_it_fails_closed_on_bad_input_but_never_disturbs_shadow(guard, refund, lines, order, messages):
    guard("SHADOW").call(refund, {"order": order}, messages)
    with pytest.raises(Denied, match="INVALID_INPUT"):
        guard().call(refund, {"order": order}, messages)
    assert (refund.runs, executions(lines)) == ([order], ["executed", "blocked"])


def test_it_reads_chat_completions_messages(guard, refund, stand_in):
    lookup = {"id": "c", "type": "function", "function": {"name": "query_order", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": ASKED},
        ChatCompletionMessage(role="assistant", tool_calls=[lookup]),
        {"role": "tool", "tool_call_id": "c", "content": "shipped"},
    ]
    guard().call(refund, {"order": "A1"}, messages)
    assert stand_in.requests[0].body["state"]["messages"][:3] == [
        {"role": "user", "text": ASKED},
        {"role": "assistant", "calls": [{"id": "c", "name": "query_order", "arguments": "{}"}]},
        {"role": "tool", "text": "shipped", "callId": "c"},
    ]


def test_it_follows_a_question_whose_no_lets_the_action_through(client, stand_in, lines):
    stand_in.answer = lambda state, *_: 0.9 if state == "stolen card" else 0.1
    fraud = {"allow_when": "no", "questions": {"fraud": {"type": "noul", "instructions": "Fraud?"}}}
    guard = client.guard("g", backend=stand_in.spec(), definition=fraud, mode="ENFORCE")
    assert [guard.check(text).allows() for text in ("stolen card", "own card")] == [False, True]
    assert [(line.recommendation, line.probability) for line in lines] == [("deny", 0.9), ("allow", 0.1)]


def test_it_passes_on_the_tools_own_error_with_the_receipt_sent(guard, lines):
    with pytest.raises(ZeroDivisionError):
        guard().call(lambda: 1 / 0, {}, ASKED)
    assert executions(lines) == ["executed"]


def test_it_cancels_the_open_http_request_from_another_thread(client, guard, refund, stand_in, lines):
    stand_in.script("hang")
    guarding = guard("SHADOW", budget_ms=30_000)
    with client.task("r-1") as task:
        threading.Thread(target=lambda: (wait_for(lambda: stand_in.in_flight), task.cancel())).start()
        for _ in range(2):
            with pytest.raises(Cancelled):
                guarding.call(refund, {"order": "A1"}, ASKED)
    wait_for(lambda: not stand_in.in_flight, 5)
    assert (refund.runs, stand_in.count, lines[0].status, executions(lines)) == ([], 1, "CANCELLED", [])


@pytest.mark.parametrize("error", [asyncio.CancelledError, Cancelled])
async def test_it_cancels_the_open_http_request_of_async_code(client, guard, refund, stand_in, lines, error):
    stand_in.script("hang")
    with client.task() as task:
        call = asyncio.create_task(guard(budget_ms=30_000).acall(refund, {"order": "A1"}, ASKED))
        await asyncio.to_thread(wait_for, lambda: stand_in.in_flight)
        (task if error is Cancelled else call).cancel()
        with pytest.raises(error):
            await call
    await asyncio.to_thread(wait_for, lambda: not stand_in.in_flight, 5)
    assert (refund.runs, lines[0].status) == ([], "CANCELLED")


async def test_it_stops_the_rest_of_a_batch_after_a_tool_swallows_the_cancellation(guard, refund):
    async def swallow():
        asyncio.current_task().cancel()
        await asyncio.gather(asyncio.sleep(1), return_exceptions=True)

    async def dispatch():
        check = await guard("SHADOW").acheck_calls(ASKED, BATCH)
        with pytest.raises(asyncio.CancelledError):
            await check.arun(swallow, "good")
        await check.arun(lambda: refund("bad"), "bad")

    with pytest.raises(asyncio.CancelledError):
        await asyncio.create_task(dispatch())
    assert refund.runs == []


def test_it_keeps_threads_and_their_tasks_apart(client, guard, lines):
    guarding = guard(budget_ms=30_000)

    def work(order):
        with client.task(order, scenario="s") as task:
            task.succeeded = guarding.check_calls(ASKED, [{"id": "c", "name": order}]).allows()

    orders = [f"{word}-{number}" for number in range(20) for word in ("good", "bad")]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, orders))
    records = [line for line in lines if isinstance(line, Record)]
    assert all(record.input["calls"][0]["name"] == record.run_id for record in records)
    outcomes = {line.run_id: line.succeeded for line in lines if isinstance(line, Outcome)}
    assert outcomes == {order: order.startswith("good") for order in orders}


def test_it_marks_synthetic_answers_and_can_keep_inputs_back(client, lines):
    client.guard("g", backend="offline", send_inputs=False).check_calls(ASKED, BATCH)
    client.guard("g", backend="offline").check_calls("x" * 1_000_001, BATCH)
    assert [(line.stand_in, line.input, line.status) for line in lines] == [("synthetic", None, "DECIDED")] * 2


def test_it_names_a_new_version_when_the_threshold_changes(guard):
    versions = [guard(**options).policy.version for options in ({}, {}, {"threshold": 0.5})]
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize(
    "options",
    [{"mode": "ON"}, {"budget_ms": 0}, {"fallback": "x"}, {"threshold": 2}, {"backend": "baseline"},
     {"definition": "no-such-area"}],
)  # fmt: skip
def test_it_refuses_bad_options_at_start_up(client, options):
    with pytest.raises(InputError):
        client.guard("g", **{"backend": "offline"} | options)


def test_it_adds_little_to_a_call(client, refund):
    guard = client.guard("g", backend="offline")
    started = time.process_time()
    for _ in range(200):
        guard.call(refund, {"order": "A1"}, ASKED)
    assert (time.process_time() - started) / 200 < 0.005


FORKING = """
import os, sys
from evalsite.client import Client
client = Client(sys.argv[1], "token")
guard = client.guard("g", backend=sys.argv[2])
guard.call(lambda: 1, {}, "before")
if child := os.fork():
    os.waitpid(child, 0)
guard.call(lambda: 1, {}, "parent" if child else "child")
assert not {"django", "celery", "numpy"} & sys.modules.keys()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_it_needs_no_django_survives_a_fork_and_flushes_at_exit(server, stand_in):
    subprocess.run([sys.executable, "-c", FORKING, server.url, stand_in.spec()], check=True, timeout=60)
    said = [(record["input"]["messages"][0]["text"], record["status"]) for record in server.lines("record")]
    assert sorted(said) == [("before", "DECIDED"), ("child", "DECIDED"), ("parent", "DECIDED")]


@pytest.mark.parametrize(("other", "reason"), [(0.01, "DENY"), (0.99, "NO_SCORE")])
def test_an_answer_without_a_score_is_left_to_the_fallback_but_a_scored_denial_stands(client, other, reason):
    questions = {name: {"type": "noul", "instructions": f"{name}?"} for name in ("bare", "scored")}
    function_spec(lambda _: {"bare": True, "scored": other}, "tests:mixed")
    backend = FunctionBackend(BackendSpec("mixed", "python", "tests:mixed"), 1)
    definition = {"questions": questions, "fallback": "allow"}
    guard = client.guard("g", backend=backend, definition=definition, threshold=0.8, mode="ENFORCE")
    check = guard.check("text")
    assert (check.judgment.reason, check.judgment.labels["bare"]) == (reason, None)
    assert check.allows() == (reason == "NO_SCORE")
