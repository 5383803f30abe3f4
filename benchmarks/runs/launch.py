"""Creating a run, with its backends and their batches."""

from typing import Any

import msgspec
from django.db import transaction

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.models import Batch, Run, RunBackend
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import Plan
from judgments.core.backends.base import BackendSpec
from judgments.definitions.models import DefinitionVersion
from judgments.jobs import wake_workers


@transaction.atomic
def launch(planned: Plan, *, created_by: str = "", in_process: bool = False) -> Run:
    """Create the run. Unless the caller carries it out in its own process, a worker is woken for it."""
    run = create_run(
        planned.dataset,
        planned.definition,
        planned.options,
        case_count=planned.cases,
        created_by=created_by,
        in_process=in_process,
    )
    for spec, definition in planned.parts:
        passes = planned.passes(spec)
        backend = add_backend(run, spec, planned.cases * passes, definition)
        Batch.objects.bulk_create(
            Batch(backend=backend, repeat=repeat, start=stretch.start, stop=stretch.stop, size=stretch.cases)
            for repeat in range(passes)
            for stretch in planned.stretches
        )
    if not in_process:
        wake_workers()
    return run


def create_run(
    dataset: DatasetVersion, definition: DefinitionVersion, options: RunOptions, **facts: Any
) -> Run:
    return Run.objects.create(
        dataset=dataset, definition=definition, settings=msgspec.to_builtins(options), **facts
    )


def add_backend(
    run: Run, spec: BackendSpec, total: int, definition: DefinitionVersion | None = None
) -> RunBackend:
    return RunBackend.objects.create(
        run=run,
        name=spec.name,
        description=msgspec.json.encode(spec).decode(),
        other_definition=None if definition == run.definition else definition,
        total=total,
    )
