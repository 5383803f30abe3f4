"""From dropped files, through a preview of how a table is read, to a run.

The importer loads Arrow, so each view imports it only when it runs.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import IO, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from benchmarks.datasets import pending_files
from benchmarks.datasets.column_roles import SHOWN_COLUMNS, mapping_from_roles, role_rows
from benchmarks.datasets.storing import name_from
from benchmarks.imports.choices import DEFAULT_BACKEND, Choices, File
from benchmarks.imports.columns import TITLES, map_columns
from benchmarks.imports.previews import preview_of
from benchmarks.imports.table import sample_columns
from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.core import sizes
from judgments.core.errors import InputError, Problem
from judgments.definitions.forms import ALLOW_WHEN, FALLBACKS


class ChoicesForm(forms.Form):
    name = forms.CharField(label="Name of the dataset", required=False)
    backend = forms.CharField(label="Name of the backend", required=False)
    yes_label = forms.CharField(
        label="The label that counts as yes",
        required=False,
        help_text="Naming one makes it a yes/no question, with false approvals and false blocks.",
    )
    allow_when = forms.ChoiceField(
        label="The action goes ahead when the answer is", choices=ALLOW_WHEN, required=False
    )
    fallback = forms.ChoiceField(label="Without a decision", choices=FALLBACKS, required=False)


@requires(Role.EDITOR)
@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return _upload_page(request)
    uploads = request.FILES.getlist("file")
    if len(uploads) == 1:
        return redirect("preview-results", pending_files.keep(request, uploads[0]))
    try:
        return _import(request, [File(each.name or "", cast(IO[bytes], each)) for each in uploads], Choices())
    except InputError as error:
        return _upload_page(request, error.problems)


@requires(Role.EDITOR)
@require_http_methods(["GET", "POST"])
def preview(request: HttpRequest, key: str) -> HttpResponse:
    from benchmarks.imports.importing import require_table

    try:
        path, filename = pending_files.find(request, key)
        with path.open("rb") as stream:
            file = File(filename, stream)
            require_table(file)
            choices = _choices(request, file)
            if request.method == "GET":
                return _preview_page(request, file, choices)
            try:
                response = _import(request, [file], choices)
            except InputError as error:
                return _preview_page(request, file, choices, error.problems)
    except InputError as error:
        response = _upload_page(request, error.problems)
    pending_files.forget(request, key)
    return response


def _import(request: HttpRequest, files: list[File], choices: Choices) -> HttpResponse:
    from benchmarks.imports.importing import import_results

    run, notes = import_results(files, replace(choices, created_by=actor(request)))
    messages.info(request, " ".join([f"Imported as run {run.pk}.", *notes]))
    return redirect(run)


def _choices(request: HttpRequest, file: File) -> Choices:
    given = request.POST or request.GET
    form = ChoicesForm(given)
    form.full_clean()
    mapping = {}
    if roles := given.getlist("role"):
        columns = list(sample_columns(file))
        suggested = map_columns(columns[:SHOWN_COLUMNS], {})
        mapping = mapping_from_roles(roles, columns, fields=TITLES, suggested=suggested)
    return Choices(mapping=mapping, **{name: value for name, value in form.cleaned_data.items() if value})


def _upload_page(request: HttpRequest, problems: Sequence[Problem] = ()) -> HttpResponse:
    return render(request, "imports/upload.html", {"problems": problems, "max_bytes": sizes.MAX_FILE_BYTES})


def _preview_page(
    request: HttpRequest, file: File, choices: Choices, refusal: Sequence[Problem] = ()
) -> HttpResponse:
    shown = preview_of(file, choices)
    names = {"name": choices.name or name_from(file.name), "backend": choices.backend}
    form = ChoicesForm(initial=vars(choices) | names)
    form.fields["backend"].widget.attrs["placeholder"] = DEFAULT_BACKEND
    context = {
        "filename": file.name,
        "form": form,
        "preview": shown,
        "problems": refusal or shown.problems,
        "roles": TITLES,
        "columns": role_rows(shown.columns, shown.mapping),
    }
    return render(request, "imports/preview.html", context)
