import pytest

from judgments.core.areas import area_of
from judgments.core.cases import Case
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.questions import Choice, Score, YesNo
from tests.judgments.core.areas.harness import judged, outcome, play

TEAM = Choice(criteria={"Billing": None, "shipping": None})
MOOD = Score(criteria=["calm", "cross", "furious"])
FRAUD = YesNo("Is this fraud?")


def custom(*, input=None, allow_when="yes", **questions):
    return area_of(Definition("own", questions, input=input, allow_when=allow_when))


def test_it_sends_the_input_unchanged_and_nothing_else_of_the_case():
    labelled = Case({"b": 1, "a": [None]}, "MARKER", "Billing", "MARKER", reason="MARKER", baseline="shipping")
    asked = play(custom(team=TEAM), labelled)[1]
    assert asked == play(custom(team=TEAM), Case(labelled.input))[1]
    assert list(asked["questions"].state.items()) == [("b", 1), ("a", [None])]
    assert "MARKER" not in str(asked)


def test_it_sends_only_the_listed_fields():
    area = custom(input=["text"], team=TEAM)
    assert play(area, Case({"text": "Hi", "label": "Billing"}))[1]["questions"].state == {"text": "Hi"}
    with pytest.raises(InputError, match="has none of them"):
        area.next_requests({"body": "Hi"}, {})


@pytest.mark.parametrize(
    ("question", "label", "gold"),
    [
        (TEAM, " billing", "Billing"),
        (MOOD, "Furious", "2"),
        (MOOD, 1.0, "1"),
        (FRAUD, False, "no"),
        (FRAUD, "Y", "yes"),
    ],
)
def test_it_reads_labels_as_people_spell_them(question, label, gold):
    assert custom(asked=question).items(Case("Hi", expected=label), {})[0].gold == gold


@pytest.mark.parametrize(
    ("expected", "message"),
    [
        ("Billing", "cannot answer several"),
        ({"teem": "Billing"}, "No question"),
        ({"team": "sales"}, "matches no option"),
    ],
)
def test_it_refuses_gold_that_cannot_match(expected, message):
    with pytest.raises(InputError, match=message):
        custom(team=TEAM, fraud=FRAUD).items(Case("Hi", expected=expected), {})


def test_each_question_is_an_item_with_what_a_threshold_needs():
    items = judged(custom(team=TEAM, fraud=FRAUD), Case("Hi"), {"team": ("shipping", 0.6), "fraud": 0.5})
    assert (outcome(items["team"]), items["team"].score) == ("shipping", 0.6)
    assert (outcome(items["fraud"]), items["fraud"].probability) == ("yes", 0.5)


def test_a_failure_is_an_error_for_every_question():
    items = judged(custom(team=TEAM, fraud=FRAUD), Case("Hi"), fail=lambda name: True)
    assert [item.status for item in items.values()] == ["error", "error"]


def test_without_a_recorded_decision_the_baseline_lets_a_guard_through_and_skips_the_rest():
    area = custom(allow_when="no", team=TEAM, fraud=FRAUD)
    assert list(map(outcome, area.baseline(Case("Hi")))) == ["skipped", "no"]
    assert list(map(outcome, area.baseline(Case("Hi", baseline={"team": "sales", "fraud": 1})))) == [
        "sales",
        "yes",
    ]


def test_a_definition_needs_a_question():
    with pytest.raises(InputError, match="at least one question"):
        custom()
