"""From a dropped file, through a preview of how it is read, to a dataset version."""

from collections.abc import Sequence
from typing import IO

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from benchmarks.datasets import pending_files
from benchmarks.datasets.case_files import CaseFile
from benchmarks.datasets.column_roles import mapping_from_roles, role_rows
from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.mapping import candidates
from benchmarks.datasets.previews import preview_of
from benchmarks.datasets.splitting import DEFAULT_SEED
from benchmarks.datasets.storing import name_from, store_file
from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core import sizes
from judgments.core.areas import default_area
from judgments.core.errors import InputError, Problem
from judgments.core.files.columns import loose_name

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


@requires(Role.EDITOR)
@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return _upload_page(request)
    if (file := request.FILES.get("file")) is None:
        return _upload_page(request, [Problem("No file arrived.", "Choose one.")])
    query = {"name": name} if (name := request.POST.get("name")) else None
    address = reverse("preview-dataset", args=[pending_files.keep(request, file)], query=query)
    return HttpResponseClientRedirect(address) if request.headers.get("HX-Request") else redirect(address)


@requires(Role.EDITOR)
@require_http_methods(["GET", "POST"])
def preview(request: HttpRequest, key: str) -> HttpResponse:
    try:
        path, filename = pending_files.find(request, key)
        with path.open("rb") as stream:
            if request.method == "GET":
                return _preview_page(request, stream, filename)
            response = _store(request, stream, filename)
    except InputError as error:
        pending_files.forget(request, key)
        return _upload_page(request, error.problems)
    if isinstance(response, HttpResponseRedirect):
        pending_files.forget(request, key)
    return response


def _upload_page(request: HttpRequest, problems: Sequence[Problem] = ()) -> HttpResponse:
    context = {"problems": problems, "max_bytes": sizes.MAX_FILE_BYTES}
    return render(request, "datasets/upload.html", context)


def _store(request: HttpRequest, stream: IO[bytes], filename: str) -> HttpResponse:
    started, form = timezone.now(), request.POST
    try:
        dataset = store_file(
            stream,
            filename,
            name=form.get("name"),
            mapping=_chosen_mapping(form, CaseFile(stream, filename)),
            split_seed=DEFAULT_SEED if "draw_split" in form else None,
        )
    except InputError as error:
        return _preview_page(request, stream, filename, error.problems)
    if dataset.created_at < started:
        messages.info(request, f"These cases were stored already, as {dataset}.")
    return redirect(dataset)


def _preview_page(
    request: HttpRequest, stream: IO[bytes], filename: str, refusal: Sequence[Problem] = ()
) -> HttpResponse:
    form = request.POST or request.GET
    file = CaseFile(stream, filename)
    if mapping := _chosen_mapping(form, file) or _likely_label(file):
        file = CaseFile(stream, filename, mapping, file.area)
    shown = preview_of(file)
    area = default_area(file.area)
    context = {
        "filename": filename,
        "name": form.get("name") or name_from(filename),
        "area": area,
        "roles": _ROLES,
        "columns": role_rows(file.sample.columns, file.mapping),
        "preview": shown,
        "lacks_labels": not file.mapping.get("expected") and not area,
        "problems": [problem for problem in refusal if problem not in shown.doubts] or shown.problems,
        "offers_split": not file.mapping.get("split") and not shown.has_splits,
        "draws_split": "draw_split" in form or "split_offered" not in form,
        "max_bytes": sizes.MAX_FILE_BYTES,
    }
    return render(request, "datasets/preview.html", context)


def _likely_label(file: CaseFile) -> ColumnMapping:
    """The one column that is left beside the input and ids. The page shows this guess before it counts."""
    if [doubt.field for doubt in file.doubts()] != ["expected"]:
        return {}
    left = [column for column in file.unused_columns if not loose_name(column).endswith("_id")]
    return {"expected": left} if len(left) == 1 else {}


def _chosen_mapping(form: QueryDict, file: CaseFile) -> ColumnMapping:
    if not (roles := form.getlist("role")):
        return {}
    doubted = {doubt.field for doubt in file.doubts()}
    suggested = [field for field in _ROLES if field in doubted or candidates(field, file.columns)]
    return mapping_from_roles(roles, file.columns, fields=_ROLES, suggested=suggested)
