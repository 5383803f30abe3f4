"""The page, the API and the command."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.runs.models import Run
from tests.benchmarks.imports.recordings import jsonl, small_recording

TABLE = "wanted,said\na,a\nb,a\nb,b\n"


@pytest.fixture(autouse=True)
def data_folder(settings, tmp_path):
    settings.DATA_FOLDER = tmp_path


def table():
    return SimpleUploadedFile("mine.csv", TABLE.encode())


def pair():
    manifest, rows = small_recording()
    texts = {"manifest.json": json.dumps(manifest), "rows.jsonl": jsonl(rows)}
    return [SimpleUploadedFile(name, text.encode()) for name, text in texts.items()]


def test_the_page_asks_for_the_columns_before_it_stores_a_table(signed_in):
    client = signed_in("editor")
    address = client.post("/runs/import/", {"file": table()}).url
    assert "No column is known to hold the right label" in client.post(address, {"name": "x"}).text
    assert "a choice between labels" in client.get(address, {"map": ["expected=wanted", "answer=said"]}).text
    assert not Run.objects.exists()
    response = client.post(
        address, {"map": ["expected=wanted", "answer=said"], "backend": "old", "name": "march"}
    )
    run = Run.objects.get()
    assert response.url == run.get_absolute_url()
    assert (run.dataset.name, run.backends.get().name, run.created_by) == ("march", "old", "editor")
    assert "stored already" in client.post(address, {"map": ["expected=wanted", "answer=said"]}).text


def test_the_page_takes_both_of_agentscopes_files_and_refuses_one(signed_in):
    client = signed_in("editor")
    assert "together" in client.post("/runs/import/", {"file": pair()[0]}, follow=True).text
    assert client.post("/runs/import/", {"file": pair()}).url == Run.objects.get().get_absolute_url()
    assert signed_in("reviewer").post("/runs/import/", {"file": pair()}).status_code == 403


def test_the_api_previews_and_imports(api):
    client, mapping = api("editor"), ["expected=wanted", "answer=said"]
    preview = client.post("/api/v1/imports/preview", {"file": table(), "map": mapping}).json()
    assert [(row["expected"], row["answer"]) for row in preview["rows"]] == [("a", "a"), ("b", "a"), ("b", "b")]
    assert client.post("/api/v1/imports", {"file": table()}).status_code == 422
    assert api("viewer").post("/api/v1/imports", {"file": pair()}).status_code == 403
    assert not Run.objects.exists()
    for form in [{"file": table(), "map": mapping}, {"file": pair()}]:
        response = client.post("/api/v1/imports", form)
        assert (response.status_code, response.json()["run"]) == (201, str(Run.objects.first().pk))


def test_the_command_prints_the_report_that_report_prints(install, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(TABLE)
    mapping = ["--map", "expected=wanted", "--map", "answer=said"]
    report = install.json("import-results", path, *mapping, "--backend", "old")
    assert report["backends"]["old"]["correct"] == 2
    assert report == install.json("report", report["run"])


def test_the_page_stores_no_guard_until_it_is_told_which_answer_goes_ahead(signed_in):
    client = signed_in("editor")
    address = client.post("/runs/import/", {"file": SimpleUploadedFile("a.csv", b"label,answer\n1,0\n0,0")}).url
    refused = client.post(address, {"name": "a"}).text
    assert ("which answer lets the action go ahead" in refused, "--allow-when" in refused) == (True, False)
    client.post(address, {"name": "a", "allow_when": "0"})
    assert Run.objects.get().definition.definition.allow_when == "no"


def test_the_api_takes_the_options_for_reading_a_file(api):
    file = SimpleUploadedFile("a.csv", "é;é\n-1;é".encode("cp1252"))
    form = {"map": ["expected=1", "answer=2"], "no_header": True, "encoding": "cp1252", "unlabelled": "-1"}
    assert api("editor").post("/api/v1/imports", {"file": file, **form}).status_code == 201
    assert (Run.objects.get().dataset.labels, Run.objects.get().case_count) == ({"é": 1}, 2)
