import msgspec
import pytest

from judgments.core.questions import Answer
from tests.judgments.core.areas.harness import Totals, area, example, judged, outcome, play

context = area("context")
CASE = example("context", "change-of-plan")


@pytest.mark.parametrize(
    ("call", "result", "expected", "score"),
    [
        (0.2, 0.2, "DROP_PAIR", 0.8),
        (0.85, 0.1, "TRUNCATE_RESULT", 0.85),
        (0.5, 0.8, "KEEP", 0.8),
        (0.6, 0.1, "abstained", 0.6),
        (0.99, 0.79, "abstained", 0.79),
        (Answer(refused=True), 0.9, "KEEP", 0.9),
    ],
)
def test_it_reads_the_result_and_then_the_call(call, result, expected, score):
    item = judged(context, CASE, {"call_t2": call, "result_t2": result})["t2"]
    assert (outcome(item), item.score) == (expected, score)


def test_it_sends_the_length_of_a_result_and_not_its_text():
    sent = msgspec.json.encode(play(context, CASE)[1]).decode()
    text = CASE.input["tools"][0]["result"]
    assert text.strip() not in sent
    assert f'"result_characters":{len(text) * 400}' in sent


def test_a_pinned_pair_is_shown_but_not_asked_about():
    [request] = play(context, example("context", "failed-read"))[1].values()
    assert list(request.questions) == ["call_t2", "result_t2"]
    assert request.state["history"][1]["tool_calls"][0]["result_state"] == "ERROR"


def test_a_case_with_only_pinned_pairs_asks_nothing_and_keeps_them():
    case = example(
        "context", "failed-read", tools=[{"path": "a", "result": "b", "name": "write", "expected": "KEEP"}]
    )
    totals = Totals(context, [case], others=0.01)
    assert (totals.requests, totals["pinned"]) == (0, (1, 0, 0, 0, 0))


def test_an_abstention_removes_nothing():
    assert Totals(context, [CASE], others=0.4).measures == {"adoptable": (0, 1)}


def test_truncating_a_short_result_saves_nothing():
    def adoptable(repeats):
        given = {"call_t1": 0.9, "call_t2": 0.9}
        return Totals(area("context", result_repeats=repeats), [CASE], lambda case: given).measures["adoptable"]

    assert (adoptable(1), adoptable(400)) == ((0, 1), (1, 1))


def test_two_different_bands_are_not_passed_off_as_one_minimum():
    assert context.kinds[0].thresholds.minimum == 0.8
    assert area("context", call_band=[0.1, 0.8]).kinds[0].thresholds.minimum is None
