"""Importing results in the browser.

The importer loads Arrow, so each view imports it only when it runs.
"""

import json
from collections.abc import Sequence
from dataclasses import replace

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from benchmarks.datasets import pending_files
from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.preview_forms import Described, as_form
from benchmarks.datasets.uploading import HandedOver, UploadPages
from benchmarks.imports.choices import DEFAULT_BACKEND, Choices, Imported
from benchmarks.imports.columns import TITLES
from benchmarks.imports.models import Import
from benchmarks.imports.orders import are_small, place_order
from benchmarks.imports.previews import preview_of
from benchmarks.imports.tasks import outcome_of
from benchmarks.runs import control
from benchmarks.runs.models import Run, Source
from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.core.errors import InputError, Problem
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


def _store_pair(request: HttpRequest, files: list[File]) -> HttpResponseRedirect:
    return _import(request, files, Choices())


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


def _late_refusal(key: str) -> list[Problem]:
    job = Import.objects.filter(preview_key=key).order_by("pk").last()
    return job.problems if job else []


PAGES = UploadPages(
    "imports",
    "import-results",
    "preview-results",
    TITLES,
    _earlier_form,
    _describe,
    _store,
    _store_pair,
    _late_refusal,
)


@requires(Role.VIEWER)
def follow_import(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Import, pk=pk)
    is_poll = "HX-Request" in request.headers
    if not job.is_over:
        context = {"job": job, "progress": control.progress(job.run) if job.run else None}
        return render(request, "imports/progress.html" if is_poll else "imports/import.html", context)
    if is_poll:
        return HttpResponseClientRefresh()
    pending = pending_files.find(request, job.preview_key)
    try:
        imported = outcome_of(job)
    except InputError as error:
        if pending and pending.path.is_file() and _late_refusal(pending.key):
            return redirect(PAGES.preview_route, pending.key)
        return render(request, "imports/import.html", {"job": job, "problems": error.problems})
    if pending:
        pending.mark_stored(request, imported.run.get_absolute_url())
    return _to_run(request, imported)


def _import(request: HttpRequest, files: list[File], choices: Choices) -> HttpResponseRedirect:
    from benchmarks.imports.importing import import_results

    choices = replace(choices, created_by=actor(request))
    if are_small(files):
        return _to_run(request, import_results(files, choices))
    preview_key = request.resolver_match.kwargs.get("key", "") if request.resolver_match else ""
    return HandedOver(place_order(files, choices, preview_key).get_absolute_url())


def _to_run(request: HttpRequest, imported: Imported) -> HttpResponseRedirect:
    messages.info(request, " ".join([f"Imported as run {imported.run.pk}.", *imported.notes]))
    return HttpResponseRedirect(imported.run.get_absolute_url())


def _choices(mapping: ColumnMapping, given: QueryDict) -> Choices:
    form = ChoicesForm(given)
    form.full_clean()
    chosen = {name: value for name, value in form.cleaned_data.items() if value}
    # The page has no default for this: a wrong one swaps false approvals and false blocks.
    return replace(Choices(mapping=mapping, allow_when=""), **chosen)
