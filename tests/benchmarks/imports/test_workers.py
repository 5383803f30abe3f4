"""Large imports and deletions, which a worker carries out."""

import io
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmarks import errands, removing
from benchmarks.datasets.deleting import DATASET_DELETIONS
from benchmarks.datasets.models import DatasetVersion, StoredCase
from benchmarks.exports.formats import as_csv, as_jsonl
from benchmarks.imports import orders, table, tasks
from benchmarks.imports.choices import Choices, Watcher
from benchmarks.imports.importing import import_results
from benchmarks.imports.models import FilePart, Import
from benchmarks.reports.report import report_of
from benchmarks.results.selection import Selection
from benchmarks.runs import control
from benchmarks.runs.deleting import RUN_DELETIONS, delete_run
from benchmarks.runs.models import Run, RunRecord, Sheet
from judgments.core.errors import InputError
from judgments.core.files.rows import File
from tests.benchmarks.running import work

TABLE = "id,backend,expected,answer,note\n1,x,a,a,\n2,x,b,a,\n1,y,a,a,\n2,y,b,b,\n"
MAPPING = {"map": ["id=id", "backend=backend", "expected=expected", "answer=answer"]}


@pytest.fixture(autouse=True)
def all_is_large(db, settings, tmp_path, monkeypatch):
    settings.DATA_FOLDER = tmp_path
    monkeypatch.setattr(orders, "SMALL_BYTES", 0)
    monkeypatch.setattr(orders, "_PART_BYTES", 20)
    monkeypatch.setattr(removing, "FEW_ROWS", 0)
    # A second connection would not see the test's transaction.
    monkeypatch.setattr(errands, "BEAT_EVERY_S", 600)


def files(text=TABLE):
    return [File("mine.csv", io.BytesIO(text.encode()))]


def upload(text=TABLE):
    return {"file": SimpleUploadedFile("mine.csv", text.encode())}


def long_table(cases):
    return "id,expected,answer\n" + "".join(f"{number},a,{'ab'[number % 2]}\n" for number in range(cases))


def test_the_page_hands_a_large_file_over_and_leads_to_its_run(signed_in, tmp_path):
    client = signed_in("editor")
    preview = client.post("/runs/import/", upload()).url
    address = client.post(preview, MAPPING | {"name": "march"}).url
    assert "Waiting for a worker" in client.get(address).text
    assert address in signed_in("viewer").get("/runs/").text
    assert "stored already" in client.post(preview, MAPPING).text
    # The worker has no access to the server's disk.
    (tmp_path / "uploads").rename(tmp_path / "elsewhere")
    work(tasks.IMPORTS)
    run = Run.objects.get()
    assert (run.dataset.name, run.created_by, report_of(run).backends["y"].correct) == ("march", "editor", 2)
    page = client.get(address, follow=True)
    assert page.redirect_chain[-1][0] == run.get_absolute_url()
    assert "left out: “note”" in page.text
    assert not FilePart.objects.exists()


def test_a_workers_question_is_asked_on_the_preview_where_it_can_be_answered(signed_in):
    client = signed_in("editor")
    preview = client.post("/runs/import/", upload(long_table(1200) + "last,-1,a\n")).url
    form = {"map": ["id=id", "expected=expected", "answer=answer"]}
    address = client.post(preview, form).url
    work(tasks.IMPORTS)
    assert "Is “-1” a label" in signed_in("viewer").get(address).text
    assert 'name="unlabelled"' in client.get(address, follow=True).text
    assert not DatasetVersion.with_incomplete.exists()
    client.post(preview, form | {"unlabelled": "-1"})
    work(tasks.IMPORTS)
    assert Run.objects.get().dataset.summary.unlabelled == 1


def test_the_api_does_the_work_itself_where_there_is_no_worker(api, monkeypatch):
    monkeypatch.setattr(tasks, "PATIENCE_S", 0)
    client = api("editor")
    made = client.post("/api/v1/imports", upload())
    assert (made.status_code, made.json()["decisions"]) == (201, {"done": 4, "total": 4})
    assert made.json()["notes"] == ["Columns that were left out: “note”."]
    added = client.post("/api/v1/imports", upload("id,expected,answer\n2,b,b") | {"into": made.json()["run"]})
    assert (added.json()["run"], added.json()["decisions"]["done"]) == (made.json()["run"], 6)
    refused = client.post("/api/v1/imports", upload(TABLE + "1,x,a,b,\n"))
    assert (refused.status_code, "on line 2" in refused.text) == (422, True)
    assert Run.with_deleted.count() == 1


def test_an_import_starts_over_after_a_shutdown_and_after_a_death_but_not_for_ever():
    job = orders.place_order(files(), Choices())
    work(tasks.IMPORTS, is_stopping=True)
    assert (Import.objects.get().state, Run.objects.count()) == ("waiting", 0)
    left = import_results(files(), Choices()).run
    Import.objects.update(state="working", run=left, heartbeat_at=timezone.now())
    assert not list(tasks.IMPORTS.waiting())
    Import.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=1))
    work(tasks.IMPORTS)
    job.refresh_from_db()
    assert tasks.outcome_of(job).run == Run.objects.get() != left
    long_ago = timezone.now() - timedelta(minutes=1)
    Import.objects.update(state="working", run=None, heartbeat_at=long_ago, deaths=errands.MOST_DEATHS)
    work(tasks.IMPORTS)
    assert "died over this 3 times" in Import.objects.get().problems[0].cause


@pytest.mark.parametrize(("stop", "word"), [(delete_run, "deleted"), (control.cancel, "cancelled")])
@pytest.mark.parametrize("is_cleared_at_once", [False, True])
def test_a_run_that_is_stopped_during_its_import_ends_cleanly(stop, word, is_cleared_at_once):
    class Meddler(Watcher):
        def is_storing(self, run):
            if run.size:
                stop(Run.objects.get())
                work(*[RUN_DELETIONS] * is_cleared_at_once)

    with pytest.raises(InputError, match=f"was {word} before all of its answers were stored"):
        import_results(files(long_table(1001)), Choices(), Meddler())
    work(RUN_DELETIONS)
    assert (Run.with_deleted.count(), RunRecord.objects.count()) == (0, 0)


def test_a_run_shows_no_backend_that_is_still_being_imported_into_it():
    run, seen = import_results(files(), Choices()).run, []

    class Reader(Watcher):
        def is_storing(self, _):
            seen.append(run.backends.count())

    import_results(files("id,backend,expected,answer\n1,p,a,a\n1,q,a,b"), Choices(into=run), Reader())
    assert (seen, run.backends.count(), Run.with_deleted.count()) == ([2, 2], 4, 1)


def test_a_deleted_run_is_gone_at_once_and_its_rows_follow(api, signed_in):
    run = import_results(files(), Choices()).run
    exports = [export(run, Selection()) for export in (as_csv, as_jsonl)]
    for parts in exports:
        next(parts)
    assert api("editor").delete(f"/api/v1/runs/{run.pk}").status_code == 204
    assert api("viewer").get(f"/api/v1/runs/{run.pk}/report").status_code == 404
    for parts in exports:
        with pytest.raises(InputError, match="deleted while it was being exported"):
            list(parts)
    work(RUN_DELETIONS, is_stopping=True)
    assert "4 are left" in signed_in("viewer").get("/runs/").text
    work(RUN_DELETIONS)
    assert (Run.with_deleted.count(), RunRecord.objects.count(), Sheet.objects.count()) == (0, 0, 0)
    assert StoredCase.objects.count() == 2


def test_a_deleted_dataset_takes_its_runs_along_and_can_be_stored_again_meanwhile(api, signed_in):
    old = import_results(files(), Choices()).run
    assert api("editor").delete(f"/api/v1/datasets/{old.dataset_id}").status_code == 204
    assert (Run.objects.count(), DatasetVersion.objects.count(), RunRecord.objects.count()) == (0, 0, 4)
    assert "2 are left" in signed_in("viewer").get("/datasets/").text
    new = import_results(files(), Choices()).run
    work(DATASET_DELETIONS)
    assert (list(Run.with_deleted.all()), list(DatasetVersion.with_incomplete.all())) == ([new], [new.dataset])
    assert (RunRecord.objects.count(), StoredCase.objects.count()) == (4, 2)


@pytest.mark.parametrize("chunk_rows", [1, 2, 2000])
def test_rows_are_paired_and_faults_named_in_order_wherever_a_chunk_ends(chunk_rows, monkeypatch):
    monkeypatch.setattr(table, "_CHUNK_ROWS", chunk_rows)
    by_input = "input,backend,expected,answer\nq,x,,a\nq,x,b,b\nq,y,a,b\nr,y,a,a\nq,y,b,b\n"
    run = import_results(files(by_input), Choices()).run
    assert [case.expected for case in run.dataset.cases_between(0, 9).values()] == ["a", "b", "a"]
    assert [each.correct for each in report_of(run).backends.values()] == [2, 2]
    faulty = "id,expected,answer,score\n1,a,a,.5\n2,a,a,7\n3,a,a,1,1\n,a,a,1\n4,a,a,nope\n1,a,b,1\n"
    with pytest.raises(InputError, match="on line 2, so it is ambiguous") as refusal:
        import_results(files(faulty), Choices())
    assert [problem.line for problem in refusal.value.problems] == [3, 4, 5, 6, 7]
