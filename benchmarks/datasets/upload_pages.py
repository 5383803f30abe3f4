"""Uploading a file of cases in the browser."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from benchmarks.datasets.case_files import CaseFile
from benchmarks.datasets.columns import ColumnMapping, File, role_rows
from benchmarks.datasets.mapping import FIELDS
from benchmarks.datasets.previews import preview_of
from benchmarks.datasets.splitting import DEFAULT_SEED
from benchmarks.datasets.storing import store_file
from benchmarks.datasets.uploading import UploadPages
from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core.areas import default_area
from judgments.core.files.columns import loose_name, parse_mapping

_ROLES = {
    "input": "Input (is sent)",
    "expected": "Label",
    "id": "Id",
    "scenario": "Scenario",
    "split": "Split",
    "group": "Group",
    "baseline": "Today’s decision",
    "reason": "Reason for the label",
    "task": "Label for the task",
}


def _store(request: HttpRequest, file: File, form: QueryDict) -> HttpResponse:
    started = timezone.now()
    dataset = store_file(
        file.stream,
        file.name,
        name=form.get("name"),
        mapping=parse_mapping(filter(None, form.getlist("map")), FIELDS),
        split_seed=DEFAULT_SEED if "draw_split" in form else None,
    )
    if dataset.created_at < started:
        messages.info(request, f"These cases were stored already, as {dataset}.")
    return redirect(dataset)


def _describe(file: File, form: QueryDict) -> dict[str, object]:
    cases = CaseFile(file.stream, file.name)
    if mapping := parse_mapping(filter(None, form.getlist("map")), FIELDS) or _likely_label(cases):
        cases = CaseFile(file.stream, file.name, mapping, cases.area)
    preview, area = preview_of(cases), default_area(cases.area)
    return {
        "preview": preview,
        "area": area,
        "columns": role_rows(cases.sample.columns, cases.mapping),
        "lacks_labels": not cases.mapping.get("expected") and not area,
        "offers_split": not cases.mapping.get("split") and not preview.has_splits,
        "draws_split": "draw_split" in form or "split_offered" not in form,
    }


def _likely_label(file: CaseFile) -> ColumnMapping:
    """The one column that is left beside the input and ids. The page shows this guess before it counts."""
    if [doubt.field for doubt in file.doubts()] != ["expected"]:
        return {}
    left = [column for column in file.unused_columns if not loose_name(column).endswith("_id")]
    return {"expected": left} if len(left) == 1 else {}


_PAGES = UploadPages("datasets", "preview-dataset", _ROLES, _describe, _store)


@requires(Role.EDITOR)
@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    return _PAGES.upload(request)


@requires(Role.EDITOR)
@require_http_methods(["GET", "POST"])
def preview(request: HttpRequest, key: str) -> HttpResponse:
    return _PAGES.preview(request, key)
