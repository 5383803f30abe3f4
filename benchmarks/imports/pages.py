"""Importing results in the browser.

The importer loads Arrow, so each view imports it only when it runs.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import IO, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.views.decorators.http import require_http_methods

from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.preview_forms import Described, as_form
from benchmarks.datasets.uploading import UploadPages
from benchmarks.imports.choices import DEFAULT_BACKEND, Choices
from benchmarks.imports.columns import TITLES
from benchmarks.imports.previews import preview_of
from benchmarks.runs.models import Run, Source
from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.core.files.options import USUAL
from judgments.core.files.rows import File
from judgments.definitions.forms import FALLBACKS

_COLUMNS_HELP = "A score says how sure the backend was of its own answer. A probability is that of yes."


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
    allow_when = forms.CharField(required=False)
    fallback = forms.ChoiceField(label="Without a decision", choices=FALLBACKS, required=False)


def _store(request: HttpRequest, file: File, mapping: ColumnMapping, form: QueryDict) -> HttpResponseRedirect:
    return _import(request, [file], _choices(mapping, form))


def _describe(file: File, mapping: ColumnMapping, form: QueryDict) -> Described:
    from benchmarks.imports.importing import require_table

    require_table(file)
    choices = _choices(mapping, form)
    preview = preview_of(file, choices)
    context = {"preview": preview, "form": ChoicesForm(initial=vars(choices)), "columns_help": _COLUMNS_HELP}
    return Described(preview.mapping, preview.problems, context)


def _earlier_form(name: str) -> dict[str, Sequence[str]]:
    runs = Run.objects.filter(dataset__name=name, source=Source.IMPORTED).order_by("-pk")
    manifest = runs.values_list("manifest", flat=True).first() or {}
    return as_form(json.loads(manifest["mapping"]), USUAL) if "mapping" in manifest else {}


_PAGES = UploadPages("imports", "import-results", "preview-results", TITLES, _earlier_form, _describe, _store)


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


def _import(request: HttpRequest, files: list[File], choices: Choices) -> HttpResponseRedirect:
    from benchmarks.imports.importing import import_results

    run, notes = import_results(files, replace(choices, created_by=actor(request)))
    messages.info(request, " ".join([f"Imported as run {run.pk}.", *notes]))
    return HttpResponseRedirect(run.get_absolute_url())


def _choices(mapping: ColumnMapping, given: QueryDict) -> Choices:
    form = ChoicesForm(given)
    form.full_clean()
    chosen = {name: value for name, value in form.cleaned_data.items() if value}
    # The page has no default for this: a wrong one swaps false approvals and false blocks.
    return replace(Choices(mapping=mapping, allow_when=""), **chosen)
