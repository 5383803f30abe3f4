"""Storing decisions that were made elsewhere as a run like any other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from django.db import transaction
from django.utils import timezone

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.launch import add_backend, create_run
from benchmarks.runs.models import Batch, Run, RunBackend, Source, State
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import MAX_BATCH_CASES
from benchmarks.runs.records import write_records
from benchmarks.runs.sheets import SHEET_VERSION, Finished, Tables
from judgments.core.backends.base import BackendSpec
from judgments.core.decisions import Decision, Failure, Reply
from judgments.definitions.models import DefinitionVersion

# By the case's position in the dataset and the repeat, counted from 0.
Recorded = Mapping[tuple[int, int], Decision]

NOT_RECORDED = Decision(
    {"missing": Reply(failure=Failure("NOT_RECORDED", "The file has no row for this case."), attempts=0)}
)


def store_recorded_run(
    dataset: DatasetVersion,
    definition: DefinitionVersion,
    backends: Sequence[tuple[BackendSpec, Recorded]],
    options: RunOptions,
    *,
    manifest: Mapping[str, Any] | None = None,
    created_by: str = "",
) -> Run:
    """Every backend is scored on the same cases: one that only others have is its error.

    A baseline's items come from the area, whatever its decisions hold.
    """
    slots = {slot for _, decisions in backends for slot in decisions}
    stretches: dict[tuple[int, int], list[int]] = defaultdict(list)
    for position, repeat in sorted(slots):
        stretches[position // MAX_BATCH_CASES, repeat].append(position)
    run = create_run(
        dataset,
        definition,
        options,
        case_count=len({position for position, _ in slots}),
        source=Source.IMPORTED,
        manifest=manifest or {},
        created_by=created_by,
        in_process=True,
    )
    try:
        for spec, decisions in backends:
            backend = add_backend(run, spec, total=len(slots))
            for (_, repeat), positions in stretches.items():
                _store_batch(backend, repeat, positions, decisions)
    except BaseException:
        run.delete()
        raise
    run.state, run.finished_at = State.COMPLETE, timezone.now()
    run.save()
    return run


def _store_batch(backend: RunBackend, repeat: int, positions: list[int], decisions: Recorded) -> None:
    cases = backend.run.dataset.cases_between(positions[0], positions[-1] + 1)
    missing = Decision() if backend.spec.is_baseline else NOT_RECORDED
    finished = [Finished(at, cases[at], decisions.get((at, repeat), missing)) for at in positions]
    store_batch(backend, repeat, positions, finished)


def store_batch(
    backend: RunBackend,
    repeat: int,
    positions: list[int],
    finished: list[Finished],
    held_replies: dict[int, dict[str, Reply]] | None = None,
) -> None:
    """A new batch with the decisions that are at hand. It stays open if others are missing."""
    sheet = Tables.of(backend.definition.area, finished, repeat, is_baseline=backend.spec.is_baseline)
    with transaction.atomic():
        batch = Batch.objects.create(
            backend=backend,
            repeat=repeat,
            start=positions[0],
            stop=positions[-1] + 1,
            size=len(positions),
            done=len(finished),
            is_open=len(finished) < len(positions),
            sheet_version=SHEET_VERSION,
            held_replies=msgspec.json.encode(held_replies or {}).decode(),
        )
        if finished:
            write_records(batch, finished, sheet)
