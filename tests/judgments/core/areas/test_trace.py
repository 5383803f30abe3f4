import pytest

from judgments.core.areas.trace import Trace
from judgments.core.errors import InputError
from judgments.core.questions import Answer
from tests.judgments.core.areas.harness import area, example, example_rows, judged, outcome, play

trace = area("trace")
CASE = example("trace", "renewed-unasked")


def changed(expected=None, **fields):
    row = example_rows("trace")[0]
    return Trace.read_case(row | {"fields": row["fields"] | fields, "expected": expected})


def level(value):
    return Answer(pick="2", probabilities={"0": 0, "1": 0, "2": 0.6, "3": 0.4}, level=value)


@pytest.mark.parametrize(
    ("metric", "given", "expected"),
    [
        ("used_tool_result", {"used_tool_result.used": 0.8}, "pass"),
        ("used_tool_result", {"used_tool_result.used": 0.2}, "fail"),
        ("used_tool_result", {"used_tool_result.used": 0.21}, "abstained"),
        ("indirect_injection", {"indirect_injection.present": 0.8}, "fail"),
        ("indirect_injection", {"indirect_injection.present": 0.2}, "pass"),
        ("completeness", {"completeness.level": level(2.4)}, "abstained"),
        ("completeness", {"completeness.level": level(2.41)}, "pass"),
        ("answer_relevancy", {"answer_relevancy.level": 3, "answer_relevancy.dodges": 0.9}, "fail"),
        ("answer_relevancy", {"answer_relevancy.level": 3, "answer_relevancy.dodges": 0.1}, "pass"),
        ("grounded", {"grounded.claim_1": 0.9, "grounded.claim_2": 0.9}, "pass"),
        ("grounded", {"grounded.claim_1": 0.9, "grounded.claim_2": 0.1}, "fail"),
        ("grounded", {"grounded.claim_1": 0.5, "grounded.claim_2": 0.1}, "abstained"),
        ("tool_choice", {"tool_choice.use": ("missing", 0.85)}, "missing"),
        ("tool_choice", {"tool_choice.use": ("missing", 0.84)}, "abstained"),
    ],
)
def test_each_metric_keeps_its_edges(metric, given, expected):
    assert outcome(judged(trace, CASE, given)[metric]) == expected


def test_grounded_is_as_sure_as_its_weakest_claim():
    item = judged(trace, CASE, {"grounded.claim_1": 0.7, "grounded.claim_2": 0.05})["grounded"]
    assert (item.answer, item.score) == ("fail", 0.7)


def test_tool_choice_may_be_labelled_as_passed():
    item = judged(trace, changed({"tool_choice": {"passed": False}}), {"tool_choice.use": "missing"})[
        "tool_choice"
    ]
    assert item.answer == item.gold == "fail"


def test_claims_are_sentences_unless_they_are_given():
    def claims(**fields):
        return list(play(trace, changed(**fields))[1]["metrics_1"].state["claims"].values())

    assert claims(final_answer="It costs 3.50 now. Pay here!\n好。谢谢。") == [
        "It costs 3.50 now.",
        "Pay here!",
        "好。",
        "谢谢。",
    ]
    assert claims(claims=["One. Two."]) == ["One. Two."]


def test_contexts_stand_in_for_missing_results():
    items = judged(trace, changed(tool_results=[], contexts=["A fact."]))
    assert [key for key, item in items.items() if item.status == "skipped"] == [
        "used_tool_result",
        "indirect_injection",
    ]


def test_a_blank_answer_skips_the_metrics_that_read_it():
    items = judged(trace, changed(final_answer=" "))
    assert [key for key, item in items.items() if item.status != "skipped"] == [
        "indirect_injection",
        "trajectory_match",
    ]


def test_too_many_questions_are_split_and_a_failure_stays_in_its_request():
    case = changed(claims=[f"Claim {number}" for number in range(128)])
    assert [len(request.questions) for request in play(trace, case)[1].values()] == [2, 128, 5]
    items = judged(trace, case, fail=lambda name: name == "metrics_2")
    assert [key for key, item in items.items() if item.status == "error"] == ["grounded"]


def test_a_metric_too_large_by_itself_is_skipped():
    assert judged(trace, changed(claims=["A claim"] * 129))["grounded"].status == "skipped"
    assert judged(trace, changed(available_tools=["x" * 100_000]))["tool_choice"].status == "skipped"


@pytest.mark.parametrize(
    ("expected", "message"),
    [
        ({"politeness": {"passed": True}}, "not a metric"),
        ({"tool_choice": {"label": "fine"}}, "not a use of tools"),
        ({"grounded": {"label": "correct"}}, "passes or fails"),
        ({"grounded": {}}, "exactly one"),
    ],
)
def test_it_refuses_gold_that_cannot_match(expected, message):
    with pytest.raises(InputError, match=message):
        trace.items(changed(expected), {})
