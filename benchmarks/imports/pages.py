"""Importing results in the browser.

The importer loads Arrow, so each view imports it only when it runs.
"""

import json
from collections.abc import Sequence
from dataclasses import replace

from django import forms
from django.http import HttpRequest, HttpResponseRedirect, QueryDict

from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.preview_forms import Described, as_form
from benchmarks.datasets.uploading import UploadPages
from benchmarks.imports.choices import DEFAULT_BACKEND, Choices
from benchmarks.imports.columns import TITLES
from benchmarks.imports.following import hand_over, late_refusal, to_run
from benchmarks.imports.orders import are_small
from benchmarks.imports.previews import preview_of
from benchmarks.runs.models import Run, Source
from judgments.accounts.access import actor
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


PAGES = UploadPages(
    "imports",
    "import-results",
    "preview-results",
    TITLES,
    _earlier_form,
    _describe,
    _store,
    late_refusal,
    _store_pair,
)


def _import(request: HttpRequest, files: list[File], choices: Choices) -> HttpResponseRedirect:
    from benchmarks.imports.importing import import_results

    choices = replace(choices, created_by=actor(request))
    if are_small(files, choices):
        return to_run(request, import_results(files, choices))
    return hand_over(request, files, choices)


def _choices(mapping: ColumnMapping, given: QueryDict) -> Choices:
    form = ChoicesForm(given)
    form.full_clean()
    chosen = {name: value for name, value in form.cleaned_data.items() if value}
    # The page has no default for this: a wrong one swaps false approvals and false blocks.
    return replace(Choices(mapping=mapping, allow_when=""), **chosen)
