"""What a run is and where its data came from, without reading its results."""

from typing import Any

from django.db.models import QuerySet

from benchmarks.runs.models import Run, Source


def listed_runs() -> QuerySet[Run]:
    return Run.objects.select_related("dataset", "definition").prefetch_related("backends")


def summary_of(run: Run) -> dict[str, Any]:
    dataset, definition, backends = run.dataset, run.definition, run.backends.all()
    return {
        "run": str(run.pk),
        "complete": run.is_complete,
        "status": run.status,
        "imported": run.source == Source.IMPORTED,
        "example": run.is_example,
        "created_at": run.created_at.isoformat(),
        "decisions": {
            "done": sum(each.done for each in backends),
            "total": sum(each.total for each in backends),
        },
        "dataset": {
            "id": dataset.pk,
            "name": dataset.name,
            "version": dataset.number,
            "sha256": dataset.sha256,
            "cases": run.case_count,
        },
        "definition": {
            "id": definition.pk,
            "name": definition.name,
            "version": definition.number,
            "sha256": definition.sha256,
        },
    }
