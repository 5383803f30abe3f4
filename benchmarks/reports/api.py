from typing import Annotated

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from benchmarks.reports.case_filter import CaseFilter
from benchmarks.reports.documents import CaseInRun, ItemList, Report, RunComparison
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.thresholds import Fallback

router = Router(tags=["reports"])


class SelectionIn(Schema):
    scenario: str = ""
    split: str = ""
    kind: str = ""
    threshold: float | None = None
    low: float | None = None
    high: float | None = None
    minimum: float | None = None
    by_class: str | None = Field(None, description="JSON: each named class's least score, or null for never.")
    fallback: Fallback | None = None

    def selection(self) -> Selection:
        return Selection.from_query(self.model_dump())


@router.get("/runs/{int:run_id}/report")
def report(request: HttpRequest, run_id: int, query: Query[SelectionIn]) -> Report:
    from benchmarks.reports.report import report_of

    return report_of(get_object_or_404(Run, pk=run_id), query.selection())


@router.get("/runs/{int:run_id}/cases")
def cases(
    request: HttpRequest,
    run_id: int,
    query: Query[SelectionIn],
    wanted: Query[CaseFilter],
    offset: Annotated[int, Field(ge=0)] = 0,
    limit: Annotated[int, Field(ge=1, le=500)] = 50,
) -> ItemList:
    """The scored items behind a figure."""
    from benchmarks.reports.case_lists import matching, rows_with_cases
    from benchmarks.results.reading import read

    readout = read(get_object_or_404(Run, pk=run_id), query.selection())
    items, rows = matching(readout, wanted)
    page = rows_with_cases(readout.run, items.iloc[rows[offset : offset + limit]])
    return ItemList(wanted.backend or readout.frames.default_backend, len(rows), page)


@router.get("/runs/{int:run_id}/cases/{int:position}")
def case(request: HttpRequest, run_id: int, position: int, query: Query[SelectionIn]) -> CaseInRun:
    """One case with each backend's requests and raw replies."""
    from benchmarks.reports.one_case import case_in_run

    return case_in_run(get_object_or_404(Run, pk=run_id), position, query.selection())


@router.get("/runs/{int:run_id}/versus/{int:other_id}")
def versus(
    request: HttpRequest,
    run_id: int,
    other_id: int,
    query: Query[SelectionIn],
    backend: str = "",
    versus: str = "",
) -> RunComparison:
    """Paired intervals between two runs' models, or between our `backend` and their `versus`."""
    from benchmarks.reports.between_runs import compare_runs

    run, other = (get_object_or_404(Run, pk=pk) for pk in (run_id, other_id))
    return compare_runs(run, other, query.selection(), backend, versus)
