"""A large file of cases goes from the page to a worker, and is stored as a small one is."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks import errands
from benchmarks.datasets import staging
from benchmarks.datasets.deleting import delete_version
from benchmarks.datasets.models import DatasetVersion, StoredCase
from benchmarks.imports import orders, tasks
from benchmarks.imports.models import FilePart, Import
from tests.benchmarks.running import work

CASES = "text;first;checked\n" + "".join(f"café {n};x;{'ab'[n % 2]}\n" for n in range(1200))
FORM = {"map": ["input=text", "expected=checked"], "name": "mail", "draw_split": "on"}


@pytest.fixture(autouse=True)
def all_is_large(db, settings, tmp_path, monkeypatch):
    settings.DATA_FOLDER = tmp_path
    monkeypatch.setattr(orders, "SMALL_CASES_BYTES", 0)
    monkeypatch.setattr(staging, "BATCH_CASES", 500)
    # A second connection would not see the test's transaction.
    monkeypatch.setattr(errands, "BEAT_EVERY_S", 600)


@pytest.fixture
def editor(signed_in):
    return signed_in("editor")


def preview_of(editor, text=CASES, encoding="utf-8"):
    return editor.post("/datasets/new/", {"file": SimpleUploadedFile("mine.csv", text.encode(encoding))}).url


def test_the_page_hands_the_file_over_and_leads_to_its_dataset(editor, tmp_path):
    preview = preview_of(editor)
    address = editor.post(preview, FORM).url
    assert "Waiting for a worker" in editor.get(address).text
    assert address in editor.get("/datasets/").text
    assert address not in editor.get("/runs/").text
    assert "stored already" in editor.post(preview, FORM).text

    work(tasks.IMPORTS)

    dataset, job = DatasetVersion.objects.get(), Import.objects.get()
    assert (str(dataset), dataset.labels) == ("mail v1", {"a": 600, "b": 600})
    assert (job.rows_read, job.cases_stored) == (1200, 1200)
    page = editor.get(address, follow=True)
    assert page.redirect_chain[-1][0] == dataset.get_absolute_url()
    assert "stored already" not in page.text
    assert not FilePart.objects.exists()
    assert not list((tmp_path / "uploads").iterdir())
    delete_version(dataset)
    assert "The dataset that this import made has been deleted" in editor.get(address).text


def test_a_worker_stores_just_what_the_request_would(editor, monkeypatch):
    form = FORM | {"encoding": "cp1252"}
    with monkeypatch.context() as patch:
        patch.setattr(orders, "SMALL_CASES_BYTES", 10**6)
        at_once = editor.post(preview_of(editor, encoding="cp1252"), form).url
    address = editor.post(preview_of(editor, encoding="cp1252"), form).url

    work(tasks.IMPORTS)

    page = editor.get(address, follow=True)
    assert page.redirect_chain[-1][0] == at_once
    assert "These cases were stored already, as mail v1" in page.text
    assert set(DatasetVersion.objects.get().splits) == {"calibration", "test"}


def test_a_late_question_is_asked_on_the_preview_where_it_can_be_answered(editor):
    preview = preview_of(editor, CASES + "last;x;-1\n")
    address = editor.post(preview, FORM).url
    work(tasks.IMPORTS)
    assert "made no dataset" in editor.get("/datasets/").text
    page = editor.get(address, follow=True)
    assert page.redirect_chain[-1][0] == preview
    assert "Is “-1” a label" in page.text
    assert not DatasetVersion.with_incomplete.exists()

    editor.post(preview, FORM | {"unlabelled": "-1"})
    work(tasks.IMPORTS)

    assert DatasetVersion.objects.get().summary.unlabelled == 1


def test_a_worker_that_stops_half_way_leaves_no_case_and_the_next_starts_over(editor, monkeypatch):
    def stop(claim, **progress):
        if progress.get("cases_stored") == 1000:
            raise errands.Interrupted

    editor.post(preview_of(editor), FORM)
    with monkeypatch.context() as patch:
        patch.setattr(errands.Claim, "go_on", stop)
        work(tasks.IMPORTS)
    assert (Import.objects.get().state, StoredCase.objects.count()) == ("waiting", 0)

    work(tasks.IMPORTS)

    assert (str(DatasetVersion.with_incomplete.get()), StoredCase.objects.count()) == ("mail v1", 1200)
