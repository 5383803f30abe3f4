import pytest

from judgments.core.backends.base import Backend
from judgments.core.decisions import Reply
from judgments.core.definitions import Definition
from judgments.core.questions import Answer
from judgments.core.telemetry import Receipt


def yes_no(*names, **fields):
    return {"questions": {name: {"type": "noul", "instructions": f"{name}?"} for name in names}, **fields}


MODELS = {"questions": {"model": {"type": "choice", "criteria": {"small": None, "large": None}}}}


@pytest.mark.parametrize(
    ("options", "fault", "among", "chosen"),
    [
        ({"mode": "ENFORCE"}, None, None, "small"),
        ({"mode": "ENFORCE"}, None, ["large"], "large"),
        ({"mode": "ENFORCE"}, 401, None, "large"),
        ({"mode": "ENFORCE", "threshold": 0.95}, None, None, "large"),
        ({"mode": "SHADOW"}, None, None, "large"),
        ({"mode": "OFF"}, None, None, "large"),
    ],
)
async def test_it_routes_only_on_an_enforced_decision(client, stand_in, options, fault, among, chosen):
    stand_in.answer, stand_in.fault = lambda *_: "small", lambda body: fault
    router = client.router("r", backend=stand_in.spec(), definition=MODELS, **options)
    assert (
        router.choose("Hi", "large", among=among) == await router.achoose("Hi", "large", among=among) == chosen
    )


@pytest.mark.parametrize(
    ("mode", "search", "fault", "kept"),
    [
        ("ENFORCE", 0.9, None, ["search", "other"]),
        ("ENFORCE", 0.5, None, ["search", "pay", "other"]),
        ("ENFORCE", 0.9, 401, ["search", "pay", "other"]),
        ("SHADOW", 0.9, None, ["search", "pay", "other"]),
    ],
)
async def test_it_keeps_every_candidate_unless_all_are_decided(client, stand_in, mode, search, fault, kept):
    stand_in.answer, stand_in.fault = lambda _, name, __: search if name == "search" else 0.1, lambda _: fault
    selector = client.selector(
        "s", backend=stand_in.spec(), definition=yes_no("search", "pay"), band=(0.2, 0.8), mode=mode
    )
    tools = ["search", "pay", "other"]
    assert selector.select("Find it", tools) == await selector.aselect("Find it", tools) == kept


@pytest.mark.parametrize(
    ("mode", "probability", "fault", "shown"),
    [
        ("ENFORCE", 0.9, None, "Draft"),
        ("ENFORCE", 0.1, None, None),
        ("ENFORCE", 0.9, 401, None),
        ("SHADOW", 0.1, 401, "Draft"),
    ],
)
async def test_it_withholds_whatever_the_fallback(client, stand_in, lines, mode, probability, fault, shown):
    stand_in.answer, stand_in.fault = lambda *_: probability, lambda body: fault
    definition = yes_no("polite", fallback="allow")
    publisher = client.publisher("p", backend=stand_in.spec(), definition=definition, mode=mode)
    assert publisher.publish("Draft") == await publisher.apublish("Draft") == shown
    assert lines[1].execution == ("executed" if shown else "blocked")


def test_it_only_records_a_retrospective_judgment(client, stand_in, lines):
    stand_in.answer = lambda *_: 0.1
    stand_in.script(None, 401)
    recorder = client.recorder("t", backend=stand_in.spec(), definition=yes_no("done"), mode="ENFORCE")
    assert [recorder.judge("A trace").status for _ in range(2)] == ["DECIDED", "ERROR"]
    assert [(line.mode, line.recommendation) for line in lines] == [("SHADOW", "no"), ("SHADOW", None)]
    assert not any(isinstance(line, Receipt) for line in lines)


def test_it_denies_when_a_guard_is_given_a_definition_that_allows_nothing(client):
    check = client.guard("g", backend="offline", definition=MODELS, mode="ENFORCE").check("Hi")
    assert (check.allows(), check.judgment.reason) == (False, "UNSUITABLE_DEFINITION")


def test_it_keeps_the_original_when_no_route_applies(client, stand_in):
    stand_in.answer = lambda *_: "none"
    definition = {"questions": {"model": {"type": "choice", "criteria": {"small": None, "none": None}}}}
    router = client.router("r", backend=stand_in.spec(), definition=definition, mode="ENFORCE")
    assert [router.choose("Hi", "large"), router.choose("Hi", "large", among=["none"])] == ["large", "large"]
    router = client.router(
        "r", backend=stand_in.spec(), definition=definition | {"hand_off": []}, mode="ENFORCE"
    )
    assert router.choose("Hi", "large") == "none"


@pytest.mark.parametrize(("second", "shown"), [("NOT_APPLICABLE", "Draft"), ("FAIL", None)])
def test_it_publishes_where_a_requirement_does_not_apply(client, stand_in, second, shown):
    stand_in.prose = lambda body: f"R-1: PASS - It is polite.\nR-2: {second} - It names no price."
    roster = [{"id": "R-1", "text": "Be polite."}, {"id": "R-2", "text": "Add VAT.", "applies_when": "A price"}]
    definition = Definition("rules", area="requirements", settings={"roster": roster, "mode": "whole-roster"})
    publisher = client.publisher("p", backend=stand_in.spec("chat"), definition=definition, mode="ENFORCE")
    assert publisher.publish("Draft") == shown


@pytest.mark.parametrize(("options", "chosen"), [({}, "small"), ({"threshold": 0.9}, "large")])
def test_a_pick_without_a_probability_passes_no_threshold(client, options, chosen):
    class Scoreless(Backend):
        async def ask(self, request, body):
            return Reply({"model": Answer(pick="small")})

    router = client.router("r", backend=Scoreless(), definition=MODELS, mode="ENFORCE", **options)
    assert router.choose("Hi", "large") == chosen


def smallest(input):
    return "small"


def test_it_asks_a_function_of_the_applications_own(client):
    router = client.router("r", backend=f"python:{__name__}:smallest", definition=MODELS, mode="ENFORCE")
    assert router.choose("Hi", "large") == "small"
