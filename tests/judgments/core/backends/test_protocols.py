import copy
import random

import httpx
import msgspec
import pytest
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.decision import Decision
from openai.types.decision_create_params import DecisionCreateParams
from pydantic import TypeAdapter
from typesafe_sdk._schemas.models import SystemOneRequest, SystemOneResponse

from judgments.core.decisions import Request, Usage
from judgments.core.questions import fault_in_answers
from tests.judgments.core.backends.asking import PROTOCOLS, QUESTIONS, REQUEST, ask, connected
from tests.stand_in import MODEL, REFUSE, Canned, completion

GIVEN = {"late": 0.96, "team": {"other": 0.15, "shipping": 0.84}, "mood": {"0": 0.1, "1": 0.7, "2": 0.2}}
TEAM = Request("My lamp never came.", {"team": QUESTIONS["team"]})


async def body_for(spec, request=REQUEST, **changes):
    """What would be sent; nothing is."""
    async with connected(spec, **changes) as backend:
        return msgspec.json.decode(backend.encode(request))


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_it_keeps_answers_as_given_even_when_they_sum_to_99_percent(stand_in, protocol):
    stand_in.answer = lambda state, name, question: GIVEN[name]
    reply = await ask(stand_in.spec(protocol))
    late, team, mood = reply.answers.values()
    assert (late.probability, team.pick, team.probabilities) == (0.96, "shipping", GIVEN["team"])
    assert (mood.pick, mood.level) == ("1", pytest.approx(1.1))
    assert (reply.failure, reply.model, reply.usage) == (None, MODEL, Usage(100, 10))


@pytest.mark.parametrize(
    ("protocol", "request_type", "reply_type"),
    [
        ("systemone", SystemOneRequest, SystemOneResponse),
        ("chat", CompletionCreateParamsNonStreaming, ChatCompletion),
        ("decisions", DecisionCreateParams, Decision),
    ],
)
async def test_requests_and_the_stand_in_s_replies_fit_the_vendors_types(
    stand_in, protocol, request_type, reply_type
):
    reply = await ask(stand_in.spec(protocol))
    sent, adapter = stand_in.requests[0].body, TypeAdapter(request_type)
    # Writing it out again checks lazily validated lists, and loses any field unknown to the vendor.
    assert (
        adapter.dump_python(adapter.validate_python(sent), mode="json", exclude_unset=True, warnings=False)
        == sent
    )
    reply_type.model_validate_json(reply.raw, strict=True)


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_it_keeps_the_order_of_options(stand_in, protocol):
    await ask(stand_in.spec(protocol), TEAM)
    sent = stand_in.requests[0].raw
    assert sent.rindex(b"shipping") < sent.rindex(b"other")


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "wrong",
    [
        {"late": 1.7},
        {"team": {"shipping": 0.5, "other": 0.3}},
        {"team": {"shipping": 0.5, "billing": 0.5}},
        {"mood": {"0": 0.5, "1": 0.5}},
    ],
)
async def test_it_repairs_no_answer_and_keeps_what_the_reply_cost(stand_in, protocol, wrong):
    stand_in.answer = lambda state, name, question: (GIVEN | wrong)[name]
    reply = await ask(stand_in.spec(protocol))
    assert (reply.failure.reason, reply.answers, reply.usage) == ("INVALID_REPLY", {}, Usage(100, 10))
    assert f"“{next(iter(wrong))}”" in reply.failure.detail
    assert MODEL in reply.raw


@pytest.mark.parametrize(
    "usage", [None, "n/a", {"input_tokens": None}, {"input_tokens": -1, "output_tokens": 1}]
)
async def test_missing_usage_is_unknown_and_invalidates_nothing(stand_in, usage):
    answer = {"type": "choice", "choice": "other", "probabilities": {"shipping": 0.5, "other": 0.49}}
    stand_in.script(Canned(200, {"answers": {"team": answer}, "usage": usage}))
    reply = await ask(stand_in.spec(), TEAM)
    assert (reply.answers["team"].pick, reply.usage, reply.model) == ("other", None, None)


async def test_one_refused_question_leaves_the_others_answered(stand_in):
    stand_in.answer = lambda state, name, question: REFUSE if name == "team" else GIVEN[name]
    reply = await ask(stand_in.spec("decisions"))
    assert [answer.refused for answer in reply.answers.values()] == [False, True, False]
    assert reply.answers["late"].probability == 0.96


async def test_a_predicate_carries_its_criteria_in_its_instructions(stand_in):
    asked = (await body_for(stand_in.spec("decisions")))["questions"][0]["instructions"]
    assert asked == "Is a delivery overdue?\nIt is true when: overdue\nIt is false when: on time"


@pytest.mark.parametrize(
    ("text", "finish_reason", "cause"),
    [
        ('Here:\n```json\n{"late": 1}\n```', "stop", "other than one JSON object"),
        ('{"late": 1} Sure!', "stop", "other than one JSON object"),
        ('{"late": 1, "late": 0}', "stop", "same key twice"),
        ('{"late": true}', "stop", "not a number"),
        ('{"late": "0.5"}', "stop", "not a number"),
        ('{"late": NaN}', "stop", "between 0 and 1"),
        ('{"state": "Hello", "questions": {}}', "stop", "not asked"),
        ('{"\\ud800": 1}', "stop", "not asked"),
        (None, "stop", "wrote nothing"),
        ('{"late": 1}', "length", "ran out of tokens"),
        ('{"late": 1}', "tool_calls", "stopped early"),
        ("", "content_filter", "content filter"),
    ],
)
async def test_it_says_what_is_wrong_with_a_text_model_s_reply(stand_in, text, finish_reason, cause):
    stand_in.script(Canned(200, completion(text, finish_reason)))
    reply = await ask(stand_in.spec("chat"), Request("Hello", {"late": QUESTIONS["late"]}))
    assert cause.encode() in msgspec.json.encode(reply.failure)


async def test_only_a_text_model_follows_prose(stand_in):
    request = Request("a diff", QUESTIONS, prose="Write one line.")
    reply = await ask(stand_in.spec("chat"), request, options={"response_format": {"type": "json_schema"}})
    assert (reply.text, reply.answers) == ("Synthetic prose.", {})
    assert [message["content"] for message in stand_in.requests[0].body["messages"]] == [
        "Write one line.",
        "a diff",
    ]
    assert (await body_for(stand_in.spec(), request)).keys() == {"model", "state", "questions"}


async def test_a_text_model_is_shown_the_form_of_its_reply_and_can_be_held_to_it(stand_in):
    body = await body_for(stand_in.spec("chat"), TEAM, options={"response_format": {"type": "json_schema"}})
    assert body["messages"][0]["content"].endswith('{"team": {"shipping": P, "other": P}}')
    schema = body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["team"]["required"] == ["shipping", "other"]
    assert schema["$defs"]["probability"]["enum"][::50] == [0, 0.5, 1]


async def test_options_add_change_and_remove_fields(stand_in):
    body = await body_for(stand_in.spec("chat"), options={"seed": 1, "max_tokens": 9, "temperature": None})
    assert (body["seed"], body["max_tokens"], "temperature" in body) == (1, 9, False)


ODD_VALUES = [None, True, -1, 0, 0.5, 1e308, 10**400, "", "0", "\0", "refusal", "score", [], [[]], {}, {"": {}}]


def spoil(value, dice):
    """The value with one part of it replaced or removed."""
    if not isinstance(value, dict | list) or not value or dice.random() < 0.1:
        return dice.choice(ODD_VALUES)
    value = copy.copy(value)
    key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if dice.random() < 0.1:
        del value[key]
    elif key == "content":
        value[key] = msgspec.json.encode(spoil(msgspec.json.decode(value[key]), dice)).decode()
    else:
        value[key] = spoil(value[key], dice)
    return value


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_any_reply_gives_valid_answers_or_a_failure(stand_in, protocol):
    dice = random.Random(1)
    good = (await ask(stand_in.spec(protocol))).raw
    bodies = [(200, good[:cut]) for cut in range(0, len(good), 7)]
    bodies += [(status, '{"error":' * 100_000) for status in (200, 400)]
    for status, document in [(200, msgspec.json.decode(good)), (400, {"detail": [{"msg": "m", "type": "t"}]})]:
        bodies += [(status, msgspec.json.encode(spoil(document, dice)).decode()) for _ in range(1500)]
    async with connected(stand_in.spec(protocol)) as backend:
        replies = [backend.reply_of(REQUEST, status, httpx.Headers(), raw) for status, raw in bodies]
    assert {reply.failure is None for reply in replies} == {True, False}
    for reply in replies:
        assert reply.answers == {} if reply.failure else fault_in_answers(QUESTIONS, reply.answers) is None
