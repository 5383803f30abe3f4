import sys
import threading

import numpy as np
import pytest

from judgments.core.areas.custom import Custom
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.connect import connect
from judgments.core.backends.function import function_spec
from judgments.core.backends.specs import parse_spec
from judgments.core.decide import decide
from judgments.core.decisions import Request
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from tests.judgments.core.backends.asking import QUESTIONS, ask, put


async def answer_of(returned, *names):
    backend = connect(function_spec(lambda input: returned, "tests:constant"))
    return await put(backend, Request("Hello", {name: QUESTIONS[name] for name in names}))


@pytest.mark.parametrize(
    ("name", "returned", "expected"),
    [
        ("team", "Shipping", ("shipping", None, None)),
        ("team", (np.str_("other"), np.float32(0.75)), ("other", 0.75, None)),
        ("team", {"label": "other", "score": 0.3}, ("other", 0.3, None)),
        ("team", {np.str_("shipping"): np.float64(0.8), "other": 0.2}, ("shipping", 0.8, None)),
        ("team", None, (None, None, None)),
        ("late", np.True_, ("yes", None, None)),
        ("late", 0.2, (None, None, 0.2)),
        ("late", (False, 0.9), (None, None, 0.1)),
        ("late", (True, 0.3), ("yes", 0.3, None)),
        ("late", {True: 0.25, False: 0.75}, (None, None, 0.25)),
        ("mood", ("furious", 0.6), ("2", 0.6, None)),
    ],
)
async def test_it_takes_a_label_a_label_with_its_score_or_probabilities(name, returned, expected):
    answer = (await answer_of(returned, name)).answers[name]
    assert (answer.pick, answer.probability_of_pick, answer.probability) == expected


@pytest.mark.parametrize(
    ("names", "returned"),
    [
        *[(["team"], wrong) for wrong in ("sales", ("other", 7.0), [0.1, 0.9], object(), {})],
        (["team"], {"shipping": 0.9, "other": 0.9}),
        (["team"], ("other", float("nan"))),
        (["late"], float("nan")),
        (["late"], {"yes": 0.9, "no": 0.9}),
        (["late", "team"], "other"),
    ],
)
async def test_anything_else_is_an_invalid_reply(names, returned):
    assert (await answer_of(returned, *names)).failure.reason == "INVALID_REPLY"


def classify(input):
    return {"late": input.pop("late"), "team": "other", "mood": 0}


async def classify_later(input):
    return classify(input)


@pytest.mark.parametrize("function", ["classify", "classify_later"])
async def test_a_function_gets_a_copy_of_the_input_and_may_raise(function):
    spec, request = f"python:{__name__}:{function}", Request({"late": True}, QUESTIONS)
    reply = await ask(spec, request)
    assert [answer.pick for answer in reply.answers.values()] == ["yes", "other", "0"]
    assert (request.state, reply.model) == ({"late": True}, f"{__name__}:{function}")
    assert (await ask(spec, Request({}, QUESTIONS))).failure.detail == "KeyError('late')"


async def test_a_function_that_hangs_runs_out_of_budget():
    release = threading.Event()
    backend = connect(function_spec(lambda input: release.wait(), "tests:hanging"))
    decision = await decide(Custom(Definition("d", QUESTIONS)), backend, "Hello", budget_ms=20)
    release.set()
    assert decision.failure.reason == "TIMEOUT"


def test_a_stored_spec_imports_nothing(tmp_path, monkeypatch):
    (tmp_path / "named_by_a_row.py").write_text("def classify(input): ...")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="a server never runs"):
        connect(BackendSpec("mine", "python", "named_by_a_row:classify"))
    assert "named_by_a_row" not in sys.modules


@pytest.mark.parametrize(
    ("name", "cause"),
    [("json", "a module and a function"), ("json:nothing", "AttributeError"), ("math:pi", "not a function")],
)
def test_a_wrong_name_is_refused_before_launch(name, cause):
    with pytest.raises(InputError, match=cause):
        parse_spec(f"python:{name}")
