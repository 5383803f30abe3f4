import pytest

from judgments.core.areas.evidence import SCREEN
from judgments.core.errors import InputError
from judgments.core.questions import Answer
from tests.judgments.core.areas.harness import Totals, area, example, judged, outcome, play

evidence = area("evidence")
CASE = example("evidence", "bicycle-fare")
USEFUL = {"is_relevant": 0.9, "contains_answer_evidence": 0.9}


def recall(given, **options):
    return Totals(evidence, [CASE], lambda case: given, **options).measures["evidence_recall"]


@pytest.mark.parametrize(
    ("answers", "expected", "score"),
    [
        ((0.7, 0.9, 0.9, 0.9), "EXCLUDED", 0.7),
        ((0.69, 0.9, 0.9, 0.9), "abstained", 0.69),
        ((0.1, 0.7, 0.3, 0.3), "CONFLICTING", 0.7),
        ((0.1, 0.1, 0.2, 0.3), "EXCLUDED", 0.8),
        ((0.1, 0.1, 0.44, 0.9), "abstained", 0.56),
        ((0.1, 0.1, 0.45, 0.55), "INCLUDED", 0.45),
        ((0.1, 0.1, 0.9, 0.2), "EXCLUDED", 0.8),
    ],
)
def test_the_first_question_that_settles_a_passage_wins(answers, expected, score):
    item = judged(evidence, CASE, dict(zip(SCREEN, answers, strict=True)))["p1"]
    assert (outcome(item), item.score) == (expected, pytest.approx(score))


def test_the_selection_is_the_best_ranked_with_ties_in_file_order():
    def favouring_the_fare(state, key):
        return 0.9 if key == "answers_query" and "£3" in state["passage"] else USEFUL.get(key)

    assert recall(USEFUL) == (0, 1)
    assert recall(favouring_the_fare) == (1, 1)
    assert evidence.conclusions(CASE.input, play(evidence, CASE, favouring_the_fare)[0])[0].content == "p3, p1"


def test_a_passage_that_could_not_be_ranked_comes_last():
    assert recall(USEFUL | {"answers_query": 0}, fail=lambda name: name == "rank p1") == (1, 1)


def test_a_failed_screen_is_an_error_for_its_passage_alone():
    items = judged(evidence, CASE, fail=lambda name: name == "screen p2")
    assert [key for key, item in items.items() if item.status == "error"] == ["p2"]


def test_a_denied_passage_is_never_sent():
    case = example("evidence", "staff-only-passage")
    assert "4471" in str(case.input)
    assert "4471" not in str(play(evidence, case, USEFUL)[1])


@pytest.mark.parametrize("texts", [[" ", "x" * 16_001, ""], ["A passage."] * 33])
def test_passages_that_cannot_be_screened_abstain(texts):
    passages = [{"id": f"p{number}", "text": text} for number, text in enumerate(texts, 1)]
    totals = Totals(evidence, [example("evidence", "bicycle-fare", passages=passages)], others=0.9)
    assert (totals.requests, totals["passages"]) == (1, (0, 0, 3, 0, 0))


def test_a_bare_pick_is_an_answer_of_unknown_certainty():
    replies, _ = play(evidence, CASE)
    replies["screen p1"].answers["contains_prompt_injection"] = Answer(pick="yes")
    item = evidence.items(CASE, replies)[0]
    assert (outcome(item), item.score) == ("EXCLUDED", None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"supportingIds": ["p1"]}, "denied or is no passage"),
        ({"deniedIds": ["P1"]}, "which is no passage"),
        ({"goldClassifications": {"p1": "EXCLUDED"}}, "not a permitted passage"),
        ({"goldRelevantIds": ["p9"]}, "not a permitted passage"),
        ({"goldAnswer": {"polite": True}}, "not a criterion"),
        ({"answer": None}, "not a criterion"),
        ({"topK": 0}, "topK"),
    ],
)
def test_it_refuses_a_case_that_contradicts_itself(change, message):
    with pytest.raises(InputError, match=message):
        evidence.items(example("evidence", "staff-only-passage", **change), {})
