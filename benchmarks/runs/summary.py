"""What a run is and where its data came from, without reading its results."""

from django.db.models import QuerySet
from msgspec import Struct

from benchmarks.runs.models import Run, Source


class DecisionCount(Struct):
    done: int
    total: int


class VersionOfRun(Struct):
    id: int
    name: str
    version: int | None
    sha256: str


class DatasetOfRun(VersionOfRun):
    cases: int


class RunSummary(Struct):
    run: str
    complete: bool
    status: str
    imported: bool
    example: bool
    created_at: str
    decisions: DecisionCount
    dataset: DatasetOfRun
    definition: VersionOfRun


def listed_runs() -> QuerySet[Run]:
    return Run.objects.select_related("dataset", "definition").prefetch_related("backends")


def summary_of(run: Run) -> RunSummary:
    dataset, definition, backends = run.dataset, run.definition, run.backends.all()
    return RunSummary(
        run=str(run.pk),
        complete=run.is_complete,
        status=run.status,
        imported=run.source == Source.IMPORTED,
        example=run.is_example,
        created_at=run.created_at.isoformat(),
        decisions=DecisionCount(sum(each.done for each in backends), sum(each.total for each in backends)),
        dataset=DatasetOfRun(dataset.pk, dataset.name, dataset.number, dataset.sha256, run.case_count),
        definition=VersionOfRun(definition.pk, definition.name, definition.number, definition.sha256),
    )
