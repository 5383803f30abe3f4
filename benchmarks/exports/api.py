from typing import Literal

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Query, Router

from benchmarks.exports.downloads import download
from benchmarks.reports.api import SelectionIn
from benchmarks.runs.models import Run

router = Router(tags=["reports"])


@router.get("/runs/{int:run_id}/export")
def export(
    request: HttpRequest,
    run_id: int,
    format: Literal["json", "jsonl", "csv", "html"],
    query: Query[SelectionIn],
) -> HttpResponseBase:
    return download(get_object_or_404(Run, pk=run_id), format, query.selection())
