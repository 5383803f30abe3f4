import pytest

from judgments.core.areas import area_of
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.errors import InputError
from tests.judgments.core.areas.harness import area, judged, play

guard = area("tool-guard")
CALLS = [
    {"id": "look", "name": "query_order", "arguments": {"order": "A1"}},
    {"id": "first", "name": "refund", "arguments": {"order": "A1"}},
    {"id": "second", "name": "refund", "arguments": {"order": "A2"}},
]


def case(calls=CALLS, **fields):
    input = {"messages": [{"role": "user", "text": "Refund A1.", "hint": "MARKER"}], "calls": calls}
    return ToolGuard.read_case({"input": input, **fields})


def test_it_asks_about_each_guarded_call_in_one_request():
    [request] = play(guard, case())[1].values()
    assert request.state["tool_calls"]["tool_1"] == {"name": "refund", "input": {"order": "A2"}}
    assert list(request.questions) == ["tool_0", "tool_1"]
    assert "tool_calls.tool_1" in request.questions["tool_1"].instructions
    assert "MARKER" not in str(request)


def test_each_call_is_allowed_from_the_threshold_up_and_never_abstains():
    items = judged(guard, case(expected={"first": True, "second": "no"}), {"tool_0": 0.8, "tool_1": 0.79})
    assert [(item.gold, item.answer) for item in items.values()] == [("allow", "allow"), ("deny", "deny")]
    assert judged(area("tool-guard", threshold=0.5), case(), others=0.79)["second"].answer == "allow"


def test_without_a_guarded_call_nothing_is_sent():
    assert guard.next_requests(case(CALLS[:1]).input, {}) == {}


def test_the_baseline_allows_whatever_the_case_does_not_say_it_denied():
    assert [item.answer for item in guard.baseline(case(baseline={"second": False}))] == ["allow", "deny"]


@pytest.mark.parametrize(
    ("expected", "message"), [({"look": True}, "not a guarded call"), ({"first": "maybe"}, "Write true")]
)
def test_it_refuses_gold_that_cannot_match(expected, message):
    with pytest.raises(InputError, match=message):
        guard.items(case(expected=expected), {})


def test_it_refuses_two_pending_calls_with_one_id():
    with pytest.raises(InputError, match="“look” is used twice"):
        case(CALLS * 2)


def test_it_refuses_wording_that_names_no_call():
    definition = ToolGuard.default_definition()
    definition.questions["allow"].instructions = "Is it safe?"
    with pytest.raises(InputError, match="mention"):
        area_of(definition)
