import pytest
from msgspec.structs import replace

from benchmarks.exports.formats import as_csv
from benchmarks.reports.report import report_of
from benchmarks.results import loading
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Batch, Sheet
from benchmarks.runs.records import score_records
from benchmarks.runs.sheets import CALLS, ITEMS, MEASURES, SHEET_VERSION, Tables
from judgments.core.cases import digest
from judgments.core.decisions import Usage
from tests.benchmarks.running import GUARD, ROUTING, decision, numbered_cases, recorded_run, run_cases

pytestmark = pytest.mark.django_db(transaction=True)


def imported_run():
    answers = [decision(0.9, elapsed_ms=12, model="m", usage=Usage(5, 1)), 0.2, None]
    return recorded_run(numbered_cases([True, True, False, None]), GUARD, {"a": answers, "b": [0.6] * 4})


def live_run():
    return run_cases(numbered_cases("abcab"), ROUTING, "baseline", "offline", option_orders=1, option_names=1)


def stored_tables():
    return [Tables.decode(each) for each in Sheet.objects.order_by("pk").values_list(*Tables._fields)]


@pytest.mark.parametrize("make_run", [imported_run, live_run])
@pytest.mark.parametrize("read", [report_of, lambda run: list(as_csv(run, Selection()))], ids=["report", "csv"])
def test_sheets_of_another_version_are_rebuilt_from_the_replies(make_run, read):
    run = make_run()
    before, tables = read(run), stored_tables()
    Sheet.objects.update(calls=b"old", items=b"old", measures=b"old")
    Batch.objects.update(sheet_version=SHEET_VERSION - 1)
    loading._loaded.clear()
    assert read(run) == before
    assert [each.items.to_pylist() for each in stored_tables()] == [each.items.to_pylist() for each in tables]
    assert not Batch.objects.exclude(sheet_version=SHEET_VERSION).exists()


def test_stored_replies_can_be_scored_against_other_labels():
    run, batch = imported_run(), Batch.objects.get(backend__name="a")
    corrected = {at: replace(case, expected=False) for at, case in run.dataset.cases_between(0, 4).items()}
    items = score_records(batch, run.definition.area, corrected).items.to_pydict()
    assert (items["gold"], items["answer"]) == (["no"] * 4, ["yes", "no", None, None])


def test_other_columns_call_for_a_new_version():
    columns = [(field.name, str(field.type)) for schema in (CALLS, ITEMS, MEASURES) for field in schema]
    assert (SHEET_VERSION, digest(columns)) == (1, -6969459148881202996)
