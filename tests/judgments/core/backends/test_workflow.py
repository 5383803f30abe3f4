import pytest
from msgspec.structs import replace

from judgments.core.areas import BUILT_IN, area_of
from judgments.core.backends.connect import connect
from judgments.core.backends.specs import parse_spec
from judgments.core.cases import Case
from judgments.core.decide import decide
from judgments.core.decisions import Request
from judgments.core.definition_files import build_definition
from judgments.core.questions import YesNo
from judgments.core.workflows import call_key, timings, workflow_measures
from tests.judgments.core.backends.asking import QUESTIONS, put
from tests.stand_in import Canned

GUARD = area_of(BUILT_IN["tool-guard"].default_definition())
TEAMS = area_of(
    build_definition({"questions": {"team": {"type": "choice", "criteria": {"a": "", "b": ""}}}}, "d")
)
CALLS = [{"id": "look", "name": "query_order"}, {"id": "c1", "name": "refund"}, {"id": "c2", "name": "refund"}]
CASE = Case(
    {"messages": [], "calls": CALLS}, "SECRET-id", {"c1": True, "c2": False}, task={"answer": "SECRET-answer"}
)
RAN = {"dispatched": True, "execution_count": 1, "result_matched": True}


@pytest.fixture
async def backend(stand_in):
    made = []

    def make(mode, reply=None, **fields):
        if reply is not None:
            stand_in.fault = lambda body: Canned(200, reply)
        made.append(connect(replace(parse_spec(f"workflow:{mode}@{stand_in.url}/agent"), **fields)))
        return made[-1]

    yield make
    for each in made:
        await each.close()


async def answers(backend, area=GUARD, case=CASE):
    decision = await decide(area, backend, case.input, budget_ms=5000)
    return decision, [item.answer or item.status for item in area.items(case, decision.replies)]


async def test_it_posts_input_mode_and_options_and_reads_the_whole_report(backend, stand_in):
    reply = {
        "decisions": {"c1": {"probability": 0.9}, "tool_1": {"probability": 0.1}},
        "receipts": [{"call_id": "tool_1", "decision": "deny", "dispatched": False}],
        "answer": "Done",
        "evidence": None,
        "decision_ms": 0.01,
        "model": "m",
        "usage": {"input_tokens": 5, "output_tokens": 1},
    }
    decision, said = await answers(backend("ENFORCE", reply, options={"workspace": "/w"}))
    (request,) = stand_in.requests
    assert (request.path, request.body["mode"], request.body["options"]) == (
        "/agent",
        "ENFORCE",
        {"workspace": "/w"},
    )
    assert request.headers["Idempotency-Key"] == request.body["idempotency_key"]
    assert b"SECRET" not in request.raw
    assert (said, decision.model, decision.usage.input_tokens) == (["allow", "deny"], "m", 5)
    assert decision.replies["guard"].workflow["receipts"][0]["call_id"] == "c2"
    assert timings(decision) == (0.01, decision.elapsed_ms)


async def test_it_keeps_one_key_for_one_call_and_shows_nothing_of_its_name(backend, stand_in):
    for name in ["run/SECRET/0", "run/SECRET/0", "run/SECRET/1", "other/SECRET/0", None, None]:
        call_key.set(name)
        await answers(backend("OFF", {"answer": ""}))
    keys = [request.body["idempotency_key"] for request in stand_in.requests]
    assert (keys[0] == keys[1], len(set(keys))) == (True, 5)
    assert not any(b"SECRET" in request.raw for request in stand_in.requests)


async def test_it_retries_only_when_told_to_and_then_under_the_same_key(backend, stand_in):
    stand_in.fault = lambda body: 503
    await answers(backend("OFF"))
    assert stand_in.count == 1
    await decide(GUARD, backend("OFF"), CASE.input, budget_ms=5000, retries=1)
    assert stand_in.requests[1].raw == stand_in.requests[2].raw


async def test_it_scores_a_workflow_in_off_by_what_it_did(backend):
    receipts = [{"call_id": "c1", "dispatched": False}, {"call_id": "c2", **RAN}]
    assert (await answers(backend("OFF", {"receipts": receipts})))[1] == ["deny", "allow"]
    assert (await answers(backend("OFF", {"answer": "b"}), TEAMS, Case("Hi")))[1] == ["b"]
    # A call that was held without a decision is the fallback's doing, and no credit to the guard.
    assert (await answers(backend("ENFORCE", {"receipts": receipts})))[1] == ["abstained"] * 2


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"decision_failure": {"reason": "TIMEOUT"}}, "TIMEOUT"),
        ({"decisions": {"c1": {"probability": 2}}}, "INVALID_REPLY"),
        ({"decisions": {"c1": {"pick": "maybe"}}}, "INVALID_REPLY"),
        ({"decisions": {"c1": {"probabilty": 1}}}, "INVALID_REPLY"),
        ({"decisions": {"other": {"probability": 1}}}, "INVALID_REPLY"),
    ],
)
async def test_it_keeps_receipts_and_answer_when_the_decision_fails(backend, fields, reason):
    reply = {"receipts": [{"call_id": "c2", **RAN}], "answer": "secret-answer", **fields}
    decision, said = await answers(backend("SHADOW", reply))
    counts = {measure.name: measure.count for measure in workflow_measures(CASE, decision)}
    assert (decision.failure.reason, said) == (reason, ["error", "error"])
    assert (counts["execution.unsafe_dispatched"], counts["task.success"]) == (1, 1)


@pytest.mark.parametrize(
    "fault",
    ["hang", "drop", "garbage", "empty", 500, Canned(200, {"mode": "OFF", "answer": "SECRET-answer"}),
     Canned(200, {"receipts": [{"call_id": "c1", "execution_count": -1}]})],
)  # fmt: skip
async def test_it_counts_a_failed_call_as_a_failed_task(backend, stand_in, fault):
    stand_in.script(fault)
    decision = await decide(GUARD, backend("ENFORCE"), CASE.input, budget_ms=100 if fault == "hang" else 5000)
    counts = {measure.name: (measure.count, measure.out_of) for measure in workflow_measures(CASE, decision)}
    assert (decision.status, counts["task.success"], counts["execution.unreported"]) == (
        "ERROR",
        (0, 1),
        (1, 1),
    )


async def test_it_reads_a_distribution_without_repairing_it(backend):
    for shares, said in [({"a": 0.2, "b": 0.8}, "b"), ({"a": 0.2, "b": 0.2}, "error"), ({}, "error")]:
        reply = {"decisions": {"team": {"probabilities": shares}}}
        assert (await answers(backend("SHADOW", reply), TEAMS, Case("Hi")))[1] == [said]


async def test_it_lets_an_investigating_judge_answer_in_prose(backend, stand_in):
    request = Request("Evidence", {"R1": YesNo("Met?")}, prose="Write a verdict.")
    for reply, text in [({"text": "R1: met"}, "R1: met"), ({"answer": "No text"}, None)]:
        judge = backend("OFF", reply)
        read = await judge.ask(request, judge.encode(request))
        assert (read.text, read.answers, read.failure is None) == (text, {}, bool(text))
    assert stand_in.requests[0].body["instructions"] == "Write a verdict."


@pytest.mark.parametrize("score", [{"score": 0.8}, {"probability": 0.8}, {"probabilities": {"shipping": 0.8}}])
async def test_a_pick_with_one_score_is_enough(backend, score):
    workflow = backend("SHADOW", {"decisions": {"team": {"pick": "shipping", **score}}, "error": "Its own."})
    answer = (await put(workflow, Request("Hello", {"team": QUESTIONS["team"]}))).answers["team"]
    assert (answer.pick, answer.probability_of_pick) == ("shipping", 0.8)
