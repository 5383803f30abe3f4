"""Storing decisions that were made elsewhere as a run like any other."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from django.db import transaction
from django.utils import timezone

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.deleting import deleted_on_failure, still_wanted
from benchmarks.runs.launch import add_backend, create_run
from benchmarks.runs.models import Batch, Run, RunBackend, Source, State
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import MAX_BATCH_CASES
from benchmarks.runs.records import write_records
from benchmarks.runs.sheets import SHEET_VERSION, Finished, Hashes, Tables
from judgments.core.backends.base import BackendSpec
from judgments.core.decisions import Decision, Failure, Reply
from judgments.definitions.models import DefinitionVersion
from judgments.long_writes import write_step

# By the case's position in the dataset and the repeat, counted from 0.
Recorded = Mapping[tuple[int, int], Decision]

NOT_RECORDED = Decision(
    {"missing": Reply(failure=Failure("NOT_RECORDED", "The file has no row for this case."), attempts=0)}
)


class Stretch(NamedTuple):
    """The decisions on some neighbouring cases in one repeat."""

    repeat: int
    # In the order of the run's backends, and then by position.
    decisions: Sequence[Mapping[int, Decision]]


def store_recorded_run(
    dataset: DatasetVersion,
    definition: DefinitionVersion,
    backends: Sequence[tuple[BackendSpec, Recorded]],
    options: RunOptions,
    *,
    manifest: Mapping[str, Any] | None = None,
    created_by: str = "",
    on_progress: Callable[[Run], None] = lambda run: None,
) -> Run:
    """For decisions that are all in memory."""
    slots = {slot for _, decisions in backends for slot in decisions}
    positions: dict[tuple[int, int], list[int]] = defaultdict(list)
    for position, repeat in sorted(slots):
        positions[position // MAX_BATCH_CASES, repeat].append(position)
    run = new_recorded_run(
        dataset,
        definition,
        [spec for spec, _ in backends],
        options,
        slots=len(slots),
        case_count=len({position for position, _ in slots}),
        manifest=manifest or {},
        created_by=created_by,
    )
    stretches = (
        Stretch(repeat, [{at: own[at, repeat] for at in near if (at, repeat) in own} for _, own in backends])
        for (_, repeat), near in positions.items()
    )
    store_stretches(run, stretches, on_progress)
    return run


@transaction.atomic
def new_recorded_run(
    dataset: DatasetVersion,
    definition: DefinitionVersion,
    specs: Sequence[BackendSpec],
    options: RunOptions,
    *,
    slots: int,
    **facts: Any,
) -> Run:
    """An empty one, in which each backend is to have `slots` decisions."""
    run = create_run(dataset, definition, options, source=Source.IMPORTED, in_process=True, **facts)
    for spec in specs:
        add_backend(run, spec, total=slots)
    return run


def store_stretches(run: Run, stretches: Iterable[Stretch], on_progress: Callable[[Run], None]) -> None:
    """Fill and complete the run. A case that only other backends have is this backend's error.

    A baseline's items come from the area, whatever its decisions hold.
    """
    with deleted_on_failure(run):
        backends = list(run.backends.all())
        for repeat, decisions in stretches:
            on_progress(run)
            if not (positions := sorted(set[int]().union(*decisions))):
                continue
            cases, hashes = run.dataset.cases_between(positions[0], positions[-1] + 1), Hashes()
            for backend, own in zip(backends, decisions, strict=True):
                missing = Decision() if backend.spec.is_baseline else NOT_RECORDED
                finished = [Finished(at, cases[at], own.get(at, missing)) for at in positions]
                store_batch(backend, repeat, positions, finished, hashes=hashes)
        with still_wanted(run):
            run.state, run.finished_at = State.COMPLETE, timezone.now()
            run.save(update_fields=["state", "finished_at"])


def store_batch(
    backend: RunBackend,
    repeat: int,
    positions: list[int],
    finished: list[Finished],
    held_replies: dict[int, dict[str, Reply]] | None = None,
    hashes: Hashes | None = None,
) -> None:
    """A new batch with the decisions that are at hand. It stays open if others are missing."""
    area, is_baseline = backend.definition.area, backend.spec.is_baseline
    sheet = Tables.of(area, finished, repeat, is_baseline=is_baseline, hashes=hashes)
    with write_step(), still_wanted(backend.run):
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
