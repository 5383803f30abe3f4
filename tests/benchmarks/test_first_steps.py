"""The defaults that lead from a file to a run, and on from its report."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.datasets.storing import store_cases, store_file
from benchmarks.proposals.labels import propose_definition
from benchmarks.runs.forms import LaunchForm
from judgments.core.cases import Case
from judgments.definitions.models import DefinitionVersion
from tests.benchmarks.running import GUARD, ROUTING, numbered_cases, recorded_run

pytestmark = pytest.mark.django_db


def stored(content, **options):
    return store_file(io.BytesIO(content), "mail.csv", **options)


@pytest.mark.parametrize(
    ("content", "label", "button"),
    [
        (b"Ticket ID,Message,Team\n1,hello,billing\n", ["Team"], "Store the cases<"),
        (b"Message,Team,Agent\nhello,billing,a\n", [], "Store the cases without labels<"),
    ],
)
def test_the_preview_guesses_the_label_only_if_one_column_is_left(signed_in, content, label, button):
    page = signed_in("editor").post(
        "/datasets/new/", {"file": SimpleUploadedFile("a.csv", content)}, follow=True
    )
    assert [column for column, _, role in page.context["columns"] if role == "expected"] == label
    assert button in page.text


@pytest.mark.parametrize(("column", "subject"), [("is_card_lost", "card lost"), ("label", "mail")])
def test_a_yes_no_question_is_named_after_a_telling_column(column, subject):
    dataset = stored(f"text,{column}\na,yes\nb,no\n".encode(), mapping={"expected": column})
    assert propose_definition(dataset).questions["label"].criteria["true"] == subject


@pytest.mark.parametrize(
    ("content", "ticked"),
    [(b"text,label\na,yes\n", ["local"]), (b"text,label,baseline\na,yes,no\n", ["baseline", "local"])],
)
def test_the_baseline_is_ticked_only_if_the_file_holds_one(content, ticked):
    assert LaunchForm(stored(content)).initial["backends"] == ticked


def test_a_definition_opens_a_new_run_on_a_dataset_that_fits_or_asks_for_one(signed_in):
    editor, run = signed_in("editor"), recorded_run(numbered_cases([True]), GUARD, {"a": [0.9]})
    store_cases(numbered_cases("xy"), name="newer")
    assert editor.get(f"/runs/new/?definition={run.definition_id}").context["dataset"] == run.dataset
    unused = DefinitionVersion.store(ROUTING)
    assert f'name="definition" value="{unused.pk}"' in editor.get(f"/runs/new/?definition={unused.pk}").text


@pytest.mark.parametrize(("text", "is_offered"), [("hello", True), (None, False)])
def test_only_cases_with_inputs_can_be_run_again(signed_in, text, is_offered):
    run = recorded_run([Case(text, "one", True)], GUARD, {"a": [0.9]})
    assert ("Run again" in signed_in("editor").get(run.get_absolute_url()).text) == is_offered


def test_the_threshold_filters_keep_a_typed_target(signed_in):
    run = recorded_run(numbered_cases([True, False]), GUARD, {"a": [0.9, 0.1]})
    page = signed_in("viewer").get(f"/runs/{run.pk}/threshold/?error=12.5").text
    assert '<input type="hidden" name="error" value="12.5">' in page


def test_the_editor_switches_tabs_when_blank_and_keeps_a_draft_that_it_cannot_read(signed_in):
    editor = signed_in("editor")
    assert not editor.post("/definitions/new/", {"switch": "", "text": ""}).context["is_text"]
    page = editor.post("/definitions/new/", {"switch": "", "text": "questions: [half"})
    assert page.context["is_text"]
    assert "questions: [half" in page.text
    assert not DefinitionVersion.objects.exists()
