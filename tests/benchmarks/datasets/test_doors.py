"""The pages, the API and the command."""

import hashlib
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import models
from django.utils import timezone

from benchmarks.datasets.models import DatasetVersion, StoredCase
from benchmarks.datasets.storing import store_cases, store_file
from benchmarks.runs.models import Run, State
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.cases import Case
from judgments.definitions.models import DefinitionVersion

CSV = b"text,label,scenario\nhello,Yes,a\n<b>bold</b>,yes,b\nbye,,b\n"


def file(content=CSV, name="mail.csv"):
    return SimpleUploadedFile(name, content)


@pytest.fixture
def dataset(db):
    return store_file(io.BytesIO(CSV), "mail.csv")


def test_the_api_answers_201_with_the_stored_version(api):
    response = api("editor").post("/api/v1/datasets", {"file": file(), "name": "post", "split_seed": 3})
    body = response.json()
    assert (response.status_code, body["name"], body["version"], body["cases"]) == (201, "post", 1, 3)
    assert body["sha256"] == hashlib.sha256(CSV).hexdigest()
    assert sum(body["splits"].values()) == StoredCase.objects.count() == 3


def test_the_api_names_what_is_ambiguous_and_takes_a_mapping(api):
    editor, content = api("editor"), b"a,b,c\nx,y,z\n"
    refused = editor.post("/api/v1/datasets", {"file": file(content)})
    assert (refused.status_code, refused.json()["problems"][0]["field"]) == (422, "input")
    form = {"file": file(content), "map": ["input=a", "input=b", "expected=c"]}
    assert editor.post("/api/v1/datasets/preview", form).json()["examples"][0]["state"] == {"a": "x", "b": "y"}
    assert not DatasetVersion.objects.exists()


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("label=yes", ["case-2"]),
        ("scenario=b", ["case-2", "case-3"]),
        ("unlabelled=true", ["case-3"]),
        ("search=HELLO", ["case-1"]),
        ("search=%25", []),
        ("search=%00&split=%00", []),
        ("offset=1&limit=1", ["case-2"]),
    ],
)
def test_cases_are_found(api, dataset, query, ids):
    found = api("viewer").get(f"/api/v1/datasets/{dataset.pk}/cases?{query}").json()
    assert [case["id"] for case in found["cases"]] == ids


def test_a_viewer_can_neither_upload_nor_delete(api, signed_in, dataset):
    assert api("viewer").post("/api/v1/datasets", {"file": file()}).status_code == 403
    assert api("viewer").delete(f"/api/v1/datasets/{dataset.pk}").status_code == 403
    assert signed_in("viewer").post("/datasets/new/", {"file": file()}).status_code == 403
    assert signed_in("viewer").post(f"/datasets/{dataset.pk}/delete/").status_code == 403


@pytest.fixture
def run(dataset):
    definition = DefinitionVersion.store(ToolGuard.default_definition())
    return Run.objects.create(
        dataset=dataset, definition=definition, settings={}, case_count=3, state=State.CANCELLED
    )


def test_a_version_is_kept_while_a_run_works_on_it(api, dataset, run):
    Run.objects.update(state=State.RUNNING, heartbeat_at=timezone.now())
    refused = api("editor").delete(f"/api/v1/datasets/{dataset.pk}")
    assert (refused.status_code, "Cancel it first" in refused.text) == (409, True)


def test_a_version_that_something_protects_is_kept(api, signed_in, dataset, run, monkeypatch):
    monkeypatch.setattr(Run.dataset.field.remote_field, "on_delete", models.PROTECT)
    assert api("editor").delete(f"/api/v1/datasets/{dataset.pk}").status_code == 409
    assert "evidence for 1 run" in signed_in("editor").post(f"/datasets/{dataset.pk}/delete/").text
    assert DatasetVersion.objects.get().stored_cases().count() == 3


def test_deleting_says_what_goes_with_it_and_removes_all_that(api, signed_in, dataset, run):
    assert "1 run" in signed_in("editor").get(f"/datasets/{dataset.pk}/delete/").text
    assert api("editor").delete(f"/api/v1/datasets/{dataset.pk}").status_code == 204
    assert (DatasetVersion.with_incomplete.count(), StoredCase.objects.count()) == (0, 0)
    assert not Run.objects.exists()


def test_the_page_shows_the_hash_and_keeps_users_text_as_text(signed_in, dataset):
    page = signed_in("viewer").get(dataset.get_absolute_url()).text
    assert dataset.sha256 in page
    assert "&lt;b&gt;bold" in page
    assert "too few to certify" in page


def test_false_and_zero_are_shown_as_values(signed_in):
    dataset = store_cases([Case(0, expected=False)], name="falsy")
    page = signed_in("viewer").get(f"/datasets/{dataset.pk}/cases/0/").text
    assert ">0</pre>" in page
    assert ">false</dd>" in page


def test_the_page_promises_only_what_the_calibration_groups_can_certify(signed_in):
    cases = [Case(n, expected="a", group=str(n % 59), split="calibration") for n in range(400)]
    dataset = store_cases([*cases, Case("other", expected="a", split="test")], name="grouped")
    assert "as low as 5%" in signed_in("viewer").get(dataset.get_absolute_url()).text


def test_an_upload_waits_for_its_own_session_and_is_removed_once_stored(signed_in, settings, tmp_path):
    settings.DATA_FOLDER = tmp_path
    editor = signed_in("editor")
    preview = editor.post("/datasets/new/", {"file": file()}).url
    assert "has expired" in signed_in("editor", "someone").get(preview).text
    stored = editor.post(preview, {"name": "mail", "map": ["input=text", "expected=label", "scenario=", ""]})
    dataset = DatasetVersion.objects.get()
    assert (stored.url, dataset.summary.unused_columns) == (dataset.get_absolute_url(), ["scenario"])
    assert list((tmp_path / "uploads").iterdir()) == []


def test_a_built_in_area_needs_no_columns_and_leads_straight_to_a_run(signed_in):
    editor = signed_in("editor")
    content = b'{"input": {"messages": [], "calls": [{"id": "c", "name": "pay"}]}, "expected": {"c": false}}'
    preview = editor.post("/datasets/new/", {"file": file(content, "guard.jsonl")}).url
    shown = editor.get(preview).text
    assert "Tool guard" in shown
    assert '<select name="map"' not in shown
    page = editor.post(preview, {"name": "guard"}, follow=True).text
    assert "/runs/new/?dataset=" in page
    assert "/definitions/new/" not in page


def test_the_command_stores_a_file_and_refuses_a_bad_one(install):
    (install.folder / "mail.csv").write_bytes(CSV)
    assert install.json("upload", "mail.csv")["labels"] == {"Yes": 1, "yes": 1}
    assert "no column “body”" in install.run("upload", "mail.csv", "--map", "input=body", status=2).stderr


def test_the_preview_proposes_the_list_inside_a_document_and_offers_its_paths(signed_in, settings, tmp_path):
    settings.DATA_FOLDER = tmp_path
    editor, content = signed_in("editor"), b'{"v": 1, "set": [{"text": "a", "meta": {"team": "x"}}]}'
    preview = editor.post("/datasets/new/", {"file": file(content, "set.json")}).url
    page = editor.get(preview).text
    assert 'value="set" selected' in page
    assert 'value="expected=meta.team"' in page
    editor.post(preview, {"name": "set", "rows": "set", "map": ["expected=meta.team"]})
    assert DatasetVersion.objects.get().labels == {"x": 1}


def test_the_command_compares_a_file_without_a_header_and_with_marks(install):
    (install.folder / "sms.tsv").write_text("yes\thello\n-1\tbye\n")
    (install.folder / "ask.yaml").write_text("questions: {q: {type: noul, instructions: 'Is it kind?'}}")
    command = ["compare", "sms.tsv", "--definition", "ask.yaml", "--backend", "baseline", "--no-header"]
    command += ["--map", "input=2", "--map", "expected=1"]
    assert "--unlabelled=-1" in install.run(*command, status=2).stderr
    assert install.json(*command, "--unlabelled=-1")["backends"]["baseline"]["unlabelled"] == 1
