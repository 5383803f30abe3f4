"""Large exports, which a worker writes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks import errands, removing
from benchmarks.exports import formats, tasks
from benchmarks.exports.models import Export, ExportPart
from benchmarks.runs.deleting import RUN_DELETIONS, delete_run
from tests.benchmarks.running import GUARD, numbered_cases, recorded_run, work


@pytest.fixture
def run(db, monkeypatch):
    monkeypatch.setattr(tasks, "FEW_RECORDS", 0)
    monkeypatch.setattr(tasks, "PART_BYTES", 10_000)
    monkeypatch.setattr(removing, "FEW_ROWS", 0)
    # A second connection would not see the test's transaction.
    monkeypatch.setattr(errands, "BEAT_EVERY_S", 600)
    return recorded_run(numbered_cases(["yes", "no"] * 300), GUARD, {"a": [0.9, 0.6] * 300})


@pytest.fixture
def viewer(signed_in):
    return signed_in("viewer")


def order(viewer, run, name="csv"):
    return viewer.get(f"/runs/{run.pk}/export.{name}").url


def direct(api, run, query):
    return api("viewer").get(f"/api/v1/runs/{run.pk}/export?{query}").getvalue()


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_the_file_is_that_of_the_api_and_the_runs_page_leads_to_it(run, viewer, api, extension):
    address = order(viewer, run, f"{extension}?threshold=0.7")
    assert "Waiting for a worker" in viewer.get(address).text
    assert viewer.get(f"{address}file").status_code == 404
    assert order(viewer, run, f"{extension}?threshold=0.7") == address
    work(tasks.EXPORTS)
    assert address in viewer.get(run.get_absolute_url()).text
    assert f"{address}file" in viewer.get(address).text
    response = viewer.get(f"{address}file")
    file = response.getvalue()
    assert (
        file == direct(api, run, f"format={extension}&threshold=0.7") != direct(api, run, f"format={extension}")
    )
    assert int(response["Content-Length"]) == len(file)
    assert f"run-{run.pk}.{extension}" in response["Content-Disposition"]
    assert ExportPart.objects.count() > 2


def test_a_finished_file_is_not_handed_out_for_a_new_click(run, viewer):
    address = order(viewer, run)
    work(tasks.EXPORTS)
    assert order(viewer, run) != address


def test_a_wrong_filter_is_refused_before_any_work(run, viewer):
    assert viewer.get(f"/runs/{run.pk}/export.csv?kind=unknown").status_code >= 400
    assert not Export.objects.exists()


def test_an_interrupted_export_starts_over_and_holds_each_row_once(run, viewer, api):
    address = order(viewer, run, "jsonl")
    work(tasks.EXPORTS, is_stopping=True)
    assert ExportPart.objects.exists()
    assert viewer.get(f"{address}file").status_code == 404
    work(tasks.EXPORTS)
    response = viewer.get(f"{address}file")
    assert response.getvalue() == direct(api, run, "format=jsonl")
    assert int(response["Content-Length"]) == len(direct(api, run, "format=jsonl"))


def test_a_failure_half_way_gives_no_file(run, viewer, monkeypatch):
    def broken(*_):
        yield b"x" * 20_000
        raise ValueError

    monkeypatch.setitem(formats.FORMATS, "csv", ("text/csv", broken))
    address = order(viewer, run)
    work(tasks.EXPORTS)
    assert "No file was made" in viewer.get(address).text
    assert viewer.get(f"{address}file").status_code == 404


def test_old_and_surplus_files_are_removed(run, viewer):
    addresses = []
    for _ in range(tasks.MOST_KEPT + 1):
        addresses.append(order(viewer, run))
        work(tasks.EXPORTS, tasks.EXPORT_DELETIONS)
    assert [viewer.get(each).status_code for each in addresses] == [404] + [200] * tasks.MOST_KEPT
    Export.objects.update(remove_after=timezone.now() - timedelta(seconds=1))
    work(tasks.EXPORT_DELETIONS)
    assert not ExportPart.objects.exists()


def test_the_file_goes_with_its_run(run, viewer):
    address = order(viewer, run)
    work(tasks.EXPORTS)
    delete_run(run)
    assert viewer.get(f"{address}file").status_code == 404
    work(RUN_DELETIONS)
    assert not ExportPart.objects.exists()
