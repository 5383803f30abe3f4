import pytest

from benchmarks.datasets.storing import store_cases
from benchmarks.proposals.labels import check_labels, propose_definition
from benchmarks.runs.launch import launch
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import plan, side_by_side
from judgments.core.backends.specs import parse_spec
from judgments.core.cases import Case
from judgments.core.definitions import Definition
from judgments.core.questions import Choice, YesNo
from judgments.definitions.models import DefinitionVersion

pytestmark = pytest.mark.django_db


def labelled(*labels):
    return store_cases([Case(f"text {n}", expected=label) for n, label in enumerate(labels)], name="tickets")


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["shipping", "Billing", "billing", "billing", None], ["billing", "shipping"]),
        (["caf\xe9", "caf\xe9", "cafe\u0301", "tea"], ["caf\xe9", "tea"]),
        ([10, 2, 1], ["1", "2", "10"]),
        (["spam"], ["something else", "spam"]),
    ],
)
def test_it_proposes_one_option_for_each_label(labels, options):
    dataset = labelled(*labels)
    definition = propose_definition(dataset)
    assert definition.questions["label"].options == options
    check_labels(dataset, definition)


def test_it_proposes_one_question_for_each_key_of_the_labels():
    dataset = labelled({"is_urgent": True, "team": "a"}, {"is_urgent": "no", "team": "b"})
    questions = propose_definition(dataset).questions
    assert isinstance(questions["is_urgent"], YesNo)
    assert questions["is_urgent"].criteria.keys() == {"true", "false"}
    assert questions["team"].options == ["a", "b"]


@pytest.mark.parametrize(
    ("labels", "words"), [([None], "has no labels"), (range(300), "more different labels")]
)
def test_it_says_why_it_has_nothing_to_propose(signed_in, labels, words):
    assert words in signed_in("editor").get(f"/definitions/new/?dataset={labelled(*labels).pk}").text


def test_a_label_without_an_option_is_reported_before_saving(signed_in):
    address = f"/definitions/new/?dataset={labelled('a', 'b', 'c').pk}&as=text"
    text = "name: x\nquestions: {q: {type: choice, criteria: [a, b]}}"
    assert "The label “c” matches no option" in signed_in("editor").post(address, {"text": text}).text
    assert not DefinitionVersion.objects.exists()


def test_saving_leads_on_to_the_run(signed_in, api):
    dataset = labelled("a: b", "c")
    proposal = api("viewer").get(f"/api/v1/datasets/{dataset.pk}/proposed-definition").text
    response = signed_in("editor").post(f"/definitions/new/?dataset={dataset.pk}", {"text": proposal})
    assert response.url == f"/runs/new/?dataset={dataset.pk}&definition={DefinitionVersion.objects.get().pk}"


@pytest.mark.parametrize("name", ["tickets", "routing"])
def test_a_new_dataset_version_keeps_the_users_wording(signed_in, name):
    def worded(instructions):
        return Definition(name, {"team": Choice(instructions=instructions, criteria={"a": "Sales", "b": None})})

    first = DefinitionVersion.store(worded("Who?"))
    if name == "routing":
        parts = side_by_side([parse_spec("offline")], [first])
        launch(plan(labelled("a", "b"), parts, RunOptions()), in_process=True)
    DefinitionVersion.store(worded("Who should reply?"))
    editor = signed_in("editor").get(f"/definitions/new/?dataset={labelled('A', 'c').pk}").context["editor"]
    question = editor.start.questions["team"]
    assert (editor.start.name, question.instructions) == (name, "Who should reply?")
    assert question.criteria == {"a": "Sales", "b": None, "c": None}
    assert "New labels were added as options" in editor.lead
