"""Uploading a file of cases in the browser."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponseRedirect, QueryDict
from django.utils import timezone

from benchmarks.datasets.case_files import CaseFile
from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.mapping import candidates
from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.preview_forms import Described, as_form
from benchmarks.datasets.previews import preview_of
from benchmarks.datasets.splitting import DEFAULT_SEED
from benchmarks.datasets.uploading import UploadPages
from benchmarks.imports.choices import CaseChoices
from benchmarks.imports.following import hand_over, late_refusal, to_dataset
from benchmarks.imports.orders import are_small
from judgments.core.areas import default_area
from judgments.core.definitions import CUSTOM
from judgments.core.files.columns import loose_name
from judgments.core.files.rows import File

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
_COLUMNS_HELP = "Several input columns are sent as one object. Several label columns answer one question each."


def _store(request: HttpRequest, file: File, mapping: ColumnMapping, form: QueryDict) -> HttpResponseRedirect:
    choices = CaseChoices(form.get("name", ""), mapping, DEFAULT_SEED if "draw_split" in form else None)
    if not are_small([file], choices):
        return hand_over(request, [file], choices)
    asked_at = timezone.now()
    return to_dataset(request, choices.store(file), asked_at)


def _describe(file: File, mapping: ColumnMapping, form: QueryDict) -> Described:
    cases = CaseFile(file, mapping)
    if guess := _likely_label(cases):
        cases = CaseFile(file, mapping | guess, cases.area)
    preview, area = preview_of(cases), default_area(cases.area)
    context = {
        "preview": preview,
        "area": area,
        "columns_help": _COLUMNS_HELP,
        "lacks_labels": not cases.mapping.get("expected") and not area,
        "offers_split": not cases.mapping.get("split") and not preview.has_splits,
        "draws_split": "draw_split" in form or "split_offered" not in form,
    }
    # A field in doubt is listed without a column, so that leaving it so is an answer.
    in_doubt: ColumnMapping = {doubt.field: [] for doubt in cases.doubts() if doubt.field in _ROLES}
    return Described(in_doubt | cases.mapping, preview.doubts + preview.problems, context)


def _earlier_form(name: str) -> dict[str, Sequence[str]]:
    earlier = DatasetVersion.objects.filter(name=name, area=CUSTOM).order_by("-number").first()
    if not earlier or not (summary := earlier.summary).mapping:
        return {}
    refused: ColumnMapping = {field: [] for field in _ROLES if candidates(field, summary.unused_columns)}
    return as_form(refused | summary.mapping, summary.read_with)


def _likely_label(file: CaseFile) -> ColumnMapping:
    """The one column that is left beside the input and ids. The page shows this guess before it counts."""
    if [doubt.field for doubt in file.doubts()] != ["expected"]:
        return {}
    left = [column for column in file.unused_columns if not loose_name(column).endswith("_id")]
    return {"expected": left} if len(left) == 1 else {}


PAGES = UploadPages(
    "datasets", "new-dataset", "preview-dataset", _ROLES, _earlier_form, _describe, _store, late_refusal
)
