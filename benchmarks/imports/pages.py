"""Importing results in the browser.

The importer loads Arrow, so each view imports it only when it runs.
"""

from dataclasses import replace
from typing import IO, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from benchmarks.datasets.columns import File, role_rows
from benchmarks.datasets.uploading import UploadPages
from benchmarks.imports.choices import DEFAULT_BACKEND, Choices
from benchmarks.imports.columns import FIELDS, TITLES
from benchmarks.imports.previews import preview_of
from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.core.files.columns import parse_mapping
from judgments.definitions.forms import ALLOW_WHEN, FALLBACKS


class ChoicesForm(forms.Form):
    name = forms.CharField(label="Name of the dataset", required=False)
    backend = forms.CharField(
        label="Name of the backend", required=False, widget=forms.TextInput({"placeholder": DEFAULT_BACKEND})
    )
    yes_label = forms.CharField(
        label="The label that counts as yes",
        required=False,
        help_text="Naming one makes it a yes/no question, with false approvals and false blocks.",
    )
    allow_when = forms.ChoiceField(
        label="The action goes ahead when the answer is", choices=ALLOW_WHEN, required=False
    )
    fallback = forms.ChoiceField(label="Without a decision", choices=FALLBACKS, required=False)


def _store(request: HttpRequest, file: File, form: QueryDict) -> HttpResponse:
    return _import(request, [file], _choices(form))


def _describe(file: File, form: QueryDict) -> dict[str, object]:
    from benchmarks.imports.importing import require_table

    require_table(file)
    choices = _choices(form)
    preview = preview_of(file, choices)
    shown_form = ChoicesForm(initial=vars(choices))
    return {"preview": preview, "form": shown_form, "columns": role_rows(preview.columns, preview.mapping)}


_PAGES = UploadPages("imports", "preview-results", TITLES, _describe, _store)


@requires(Role.EDITOR)
@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    if len(uploads := request.FILES.getlist("file")) < 2:
        return _PAGES.upload(request)
    try:
        return _import(request, [File(each.name or "", cast(IO[bytes], each)) for each in uploads], Choices())
    except InputError as error:
        return _PAGES.upload_page(request, error.problems)


@requires(Role.EDITOR)
@require_http_methods(["GET", "POST"])
def preview(request: HttpRequest, key: str) -> HttpResponse:
    return _PAGES.preview(request, key)


def _import(request: HttpRequest, files: list[File], choices: Choices) -> HttpResponse:
    from benchmarks.imports.importing import import_results

    run, notes = import_results(files, replace(choices, created_by=actor(request)))
    messages.info(request, " ".join([f"Imported as run {run.pk}.", *notes]))
    return redirect(run)


def _choices(given: QueryDict) -> Choices:
    form = ChoicesForm(given)
    form.full_clean()
    mapping = parse_mapping(filter(None, given.getlist("map")), FIELDS)
    return Choices(mapping=mapping, **{name: value for name, value in form.cleaned_data.items() if value})
