"""A record says what was decided, and holds only what was judged."""

import pytest

from judgments.core.areas import BUILT_IN, default_area
from judgments.core.telemetry import Part
from tests.judgments.client.test_choices import MODELS, yes_no

CARD = "4111 1111 1111 1111"
INPUTS = {
    "tool-guard": {
        "messages": [{"role": "user", "text": "Refund it.", "card": CARD}],
        "calls": [{"id": "c", "name": "refund", "arguments": {}, "card": CARD}],
    },
    "trace": {"request": "Hi", "final_answer": "Hello"},
    "context": {"goal": "Pay", "next": "Go on", "tools": [{"path": "wallet", "result": CARD}]},
    "supervision": {"task": "Pay", "active": True, "evidence": {"card": CARD}},
    "review": {"mode": "CODEBASE", "files": [{"path": "a.py", "text": "pay()", "card": CARD}]},
    "evidence": {
        "question": "How?",
        "passages": [{"id": "open", "text": "So."}, {"id": "private", "text": CARD}],
        "deniedIds": ["private"],
        "topK": 1,
    },
    "phase-routing": {"request": "Pay", "inputTokens": 10},
    "browser": {"goal": "Pay", "text": "A shop"},
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_areas_record_holds_enough_to_ask_again_and_no_more(client, lines, name):
    input, area = INPUTS[name] | {"card": CARD}, default_area(name)
    client.recorder("r", backend="offline", definition=name).judge(input)
    recorded = lines[0].input
    assert CARD not in str(recorded)
    assert area.next_requests(recorded, {}) == area.next_requests(input, {}) != {}
    assert area.sections(recorded)


def test_a_field_that_the_backend_is_not_sent_is_not_recorded(client, lines):
    guard = client.guard("g", backend="offline", definition=yes_no("safe", input=["text"]))
    for input in ({"text": "Hi", "card": CARD}, {"card": CARD}, CARD):
        guard.check(input)
    client.guard("g", backend="offline").check_calls(CARD, [{"id": "c", "name": "query_order"}])
    assert [line.input for line in lines] == [{"text": "Hi"}, None, None, None]


def test_a_guard_has_one_part_for_each_action(client, stand_in, lines):
    stand_in.answer = lambda state, name, _: {"tool_0": 0.9, "tool_1": 0.5, "kind": 0.9}.get(name, 0.1)
    calls = [{"id": id, "name": "refund"} for id in "abc"]
    guard = client.guard("g", backend=stand_in.spec(), band=(0.2, 0.8))
    guard.check_calls("Hi", calls)
    client.guard("g", backend=stand_in.spec(), definition=yes_no("kind", "true")).check("Hi")
    stand_in.script(401)
    guard.check_calls("Hi", calls[:1])
    assert {line.kind for line in lines} == {"guard"}
    assert [line.parts for line in lines] == [
        [Part("a", "allow", 0.9), Part("b", None, 0.5, "undecided"), Part("c", "deny", 0.1)],
        [Part("", "deny")],
        [Part(state="undecided")],
    ]


def test_a_selection_is_acted_on_whole_or_not_at_all(client, stand_in, lines):
    stand_in.answer = lambda state, name, _: 0.1 if name == "pay" else state
    selector = client.selector("s", backend=stand_in.spec(), definition=yes_no("find", "pay"), band=(0.2, 0.8))
    selector.select(0.9, ["find", "pay"]), selector.select(0.5, [])
    assert (lines[0].baseline, lines[1].done) == ({"find": "yes", "pay": "yes"}, ["find", "pay"])
    assert [(line.kind, line.parts) for line in lines[::2]] == [
        ("selection", [Part("find", "yes", 0.9), Part("pay", "no", 0.1)]),
        ("selection", [Part("find", None, 0.5, "undecided"), Part("pay", "no", 0.1, "undecided")]),
    ]


def test_a_router_hands_back_a_pick_that_means_a_person(client, stand_in, lines):
    stand_in.answer = lambda state, *_: state
    definition = MODELS | {"hand_off": ["large"]}
    router = client.router("r", backend=stand_in.spec(), definition=definition, mode="ENFORCE")
    picks = [router.choose(pick, "person", among=["small", "large"]) for pick in ("small", "large")]
    assert picks == ["small", "person"]
    assert [line.baseline for line in lines[::2]] == ["person", "person"]
    assert [(line.decision_id, line.done) for line in lines[1::2]] == [
        (lines[0].id, "small"),
        (lines[2].id, "person"),
    ]
    assert [(line.kind, line.status, line.recommendation, line.parts[0].state) for line in lines[::2]] == [
        ("choice", "DECIDED", "small", "decided"),
        ("choice", "INCONCLUSIVE", "large", "hand_off"),
    ]
