from typing import Any

from django.http import HttpRequest
from msgspec.structs import asdict
from ninja import Field, File, Form, Router, UploadedFile

from benchmarks.datasets.file_schema import FileFields
from benchmarks.imports.choices import Choices
from benchmarks.imports.columns import FIELDS
from benchmarks.imports.orders import are_small, place_order
from benchmarks.imports.previews import ResultsPreview, preview_of
from benchmarks.imports.tasks import wait_for
from benchmarks.runs.models import Run
from benchmarks.runs.summary import RunSummary, summary_of
from judgments.accounts.access import EDITORS, actor
from judgments.core.files.columns import parse_mapping
from judgments.core.thresholds import Fallback

router = Router(tags=["imports"], auth=EDITORS)


class ImportOptions(FileFields):
    name: str = Field("", description="Of the dataset; the file's name by default.")
    backend: str = Field("", description="For rows that name no backend.")
    yes: str = Field("", description="Of two labels, the one that counts as yes.")
    allow_when: str = Field("yes", description="The answer that lets the action through: yes, no or a label.")
    fallback: Fallback = "deny"
    into: str = Field("", description="A run to set the answers into, beside its own backends.")


class ImportedRun(RunSummary):
    notes: list[str]


@router.post("/imports", response={201: Any})
def import_recorded_results(
    request: HttpRequest, file: File[list[UploadedFile]], form: Form[ImportOptions]
) -> ImportedRun:
    """Store results as a run. `file` is a results table, or is given twice: AgentScope's manifest and rows."""
    from benchmarks.imports.importing import import_results

    files, choices = list(map(form.file, file)), _choices(request, form)
    if are_small(files, choices):
        run, notes = import_results(files, choices)
    else:
        run, notes = wait_for(place_order(files, choices))
    return ImportedRun(**asdict(summary_of(run)), notes=notes)


@router.post("/imports/preview")
def preview_recorded_results(
    request: HttpRequest, file: File[UploadedFile], form: Form[ImportOptions]
) -> ResultsPreview:
    """How the first rows of a results table would be read. Stores nothing."""
    return preview_of(form.file(file), _choices(request, form))


def _choices(request: HttpRequest, form: ImportOptions) -> Choices:
    return Choices(
        mapping=parse_mapping(form.map, FIELDS),
        yes_label=form.yes,
        into=Run.numbered(form.into) if form.into else None,
        created_by=actor(request),
        **form.model_dump(include={"name", "backend", "allow_when", "fallback"}),
    )
