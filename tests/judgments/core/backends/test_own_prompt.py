import json
import math
import random
from itertools import pairwise

import pytest

from judgments.core.areas import area_of
from judgments.core.definition_files import as_yaml, build_definition, parse_definition
from judgments.core.errors import InputError
from tests.judgments.core.backends.asking import ask
from tests.stand_in import Canned, completion, completion_of_tokens

OPTIONS = ["billing", "card_arrival", "card_lost", "cash", "cash_withdrawal", "退款"]
TEAM = {"team": {"type": "choice", "criteria": OPTIONS}}
LATE = {"late": {"type": "noul", "instructions": "Late?"}}


def definition(content="Route: {{input}}", questions=TEAM, **keys):
    prompt = [{"role": "system", "content": 'Reply like {{"a": 1}}.\n'}, {"role": "user", "content": content}]
    return build_definition({"questions": questions, "prompt": prompt, **keys}, "routing")


def request(input="Hello", **keys):
    return area_of(definition(**keys)).next_requests(input, {})["questions"]


async def answered(stand_in, body, **keys):
    stand_in.script(Canned(200, body))
    reply = await ask(stand_in.spec("chat"), request(**keys))
    assert reply.failure is None
    return [
        (each.pick, each.probability_of_pick) if each.pick else each.probability
        for each in reply.answers.values()
    ]


async def test_a_text_model_gets_exactly_the_messages_and_a_decision_model_the_questions(stand_in):
    case = {"body": r"{{input.order.id}} \1 {% x %}", "order": {"id": 7}}
    asked = request(case, content="{{ input.body }} #{{input.order.id}}")
    await ask(stand_in.spec("chat"), asked, options={"response_format": {"type": "json_schema"}})
    await ask(stand_in.spec(), asked)
    chat, system_one = (sent.body for sent in stand_in.requests)
    assert chat["messages"] == [
        {"role": "system", "content": 'Reply like {{"a": 1}}.\n'},
        {"role": "user", "content": r"{{input.order.id}} \1 {% x %} #7"},
    ]
    assert chat["logprobs"]
    assert "response_format" not in chat
    assert system_one.keys() == {"model", "state", "questions"}


@pytest.mark.parametrize(
    ("tokens", "pick", "score"),
    [
        ([("billing", 0.7)], "billing", 0.7),
        # The list of rivals is cut short, so the score is not scaled up to it.
        ([("billing", 0.3, {"Sure": 0.29, "cash": 0.01})], "billing", 0.3),
        ([("Billing", 0.5, {" billing": 0.3, "bill": 0.1}), (".", 0.5)], "billing", 0.8),
        # A first token that two labels share is not the score of either.
        ([("card", 0.99), ("_arr", 0.51, {"_lost": 0.49}), ("ival", 1)], "card_arrival", 0.99 * 0.51),
        ([("cash", 0.99), ("", 0.6, {"_with": 0.4})], "cash", 0.99 * 0.6),
        ([("cash", 0.99)], "cash", 0.99 / 2),
        ([("<think>", 0.1), ("billing", 0.1), ("</think>\n", 0.1), ("billing", 0.9)], "billing", 0.9),
        ([("```\n", 0.1), ("billing", 0.9), ("\n```", 0.1)], "billing", 0.9),
        ([("退".encode()[:2], 0.5), ("退".encode()[2:], 0.9), ("款", 0.8)], "退款", 0.36),
    ],
)
async def test_the_score_is_the_probability_of_the_label_s_own_tokens(stand_in, tokens, pick, score):
    assert await answered(stand_in, completion_of_tokens(tokens)) == [(pick, pytest.approx(score))]


@pytest.mark.parametrize(
    ("token", "share", "of_yes"), [("Yes", 0.9, 0.9), ("No", 0.9, 0.1), ("yes", 0.2, 0.501), ("no", 0.2, 0.499)]
)
async def test_an_unsure_yes_or_no_is_never_turned_round(stand_in, token, share, of_yes):
    body = completion_of_tokens([(token, share)])
    assert await answered(stand_in, body, questions=LATE) == [pytest.approx(of_yes)]


async def test_an_end_token_outside_the_text_closes_the_label(stand_in):
    body = completion_of_tokens([("cash", 0.9), ("<|im_end|>", 0.7)])
    body["choices"][0]["message"]["content"] = "cash"
    assert await answered(stand_in, body) == [("cash", pytest.approx(0.63))]


@pytest.mark.parametrize(
    "logprobs", [None, {"content": None}, {"content": [{"token": "cash", "logprob": 0}]}, 3]
)
async def test_without_log_probabilities_of_its_text_an_answer_has_no_score(stand_in, logprobs):
    body = completion('"Billing".')
    body["choices"][0]["logprobs"] = logprobs
    assert await answered(stand_in, body) == [("billing", None)]


async def test_each_field_is_scored_by_its_own_tokens_however_the_reply_is_cut_up(stand_in):
    dice = random.Random(1)
    for _ in range(40):
        document = {
            "why": 'é "team": "billing"',
            "x": {"team": "billing"},
            "r": {"team": "billing"},
            "late": False,
        }
        text = json.dumps(document, indent=dice.choice([None, 2]), ensure_ascii=dice.random() < 0.5)
        cuts = [0, *sorted(dice.sample(range(1, len(text)), 30)), len(text)]
        pieces = [(start, stop, dice.uniform(0.5, 1)) for start, stop in pairwise(cuts)]
        body = completion_of_tokens([(text[start:stop], share) for start, stop, share in pieces])
        team, late = (
            math.prod(share for start, stop, share in pieces if start < at + len(word) and stop > at)
            for word in ("billing", "false")
            for at in [text.rindex(word)]
        )
        found = await answered(stand_in, body, questions=TEAM | LATE, answer_field={"team": "r.team"})
        assert found == [("billing", pytest.approx(team)), pytest.approx(min(1 - late, 0.499), abs=1e-6)]


@pytest.mark.parametrize(
    ("text", "field", "cause"),
    [
        ("Not billing", None, "“Not billing” names no option"),
        ("billing or cash", None, "names no option"),
        ("<think>billing", None, "names no option"),
        ("billing", "label", "one JSON object"),
        ('{"team": "billing"}', "label", "no field “label”"),
        ('{"label": ["billing"]}', "label", "names no option"),
    ],
)
async def test_it_guesses_no_answer(stand_in, text, field, cause):
    stand_in.script(Canned(200, completion(text)))
    assert cause in (await ask(stand_in.spec("chat"), request(answer_field=field))).failure.detail


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"content": "Route it."}, "no place for the case"),
        ({"content": "{{input}}" * 101}, "the limit is 100"),
        ({"content": "{{input}} {{text}}"}, "stands for nothing"),
        ({"content": "{{input.a}}", "input": ["b"]}, "not among the fields"),
        ({"content": "{{input.a}}"}, "no field “a”"),
        ({"prompt": [{"role": "robot", "content": "{{input}}"}]}, "not a list of messages"),
        ({"prompt": None, "answer_field": "label"}, "there is none"),
        ({"questions": TEAM | LATE, "answer_field": "label"}, "several questions"),
        ({"answer_field": {"teem": "label"}}, "Did you mean “team”"),
        ({"questions": {}, "area": "tool-guard"}, "writes its own requests"),
    ],
)
def test_a_prompt_that_cannot_work_is_refused_before_any_call(keys, cause):
    with pytest.raises(InputError, match=cause):
        area_of(definition(**keys)).next_requests("Hello", {})


def test_any_message_comes_back_from_yaml_to_the_letter():
    dice = random.Random(2)
    parts = ["\n", "\n", " ", "\t", "\r", "#", "a: b", "- x", "é", "\x85", "---", "...", "'", "{{input}}"]
    for _ in range(150):
        content = "".join(dice.sample([*dice.choices(parts, k=4), "{{input}}"], 5))
        written = definition(content, answer_field="label")
        assert parse_definition(as_yaml(written), "") == written
    assert "\n    Two {{input}}\n" in as_yaml(definition("One\nTwo {{input}}"))


def test_inputs_that_fill_the_prompt_alike_are_copies():
    area = area_of(definition("{{input.body}}"))
    first, copy, other = (area.fingerprint({"body": body, "at": at}) for at, body in enumerate("aab"))
    assert first == copy != other
