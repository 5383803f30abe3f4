"""Imports, as work for a worker."""

import time

from django.db.models.functions import Now

from benchmarks.datasets.models import DatasetVersion
from benchmarks.errands import SILENCE, Claim, Facts
from benchmarks.imports.choices import CaseChoices, Imported, Watcher
from benchmarks.imports.models import Import
from benchmarks.imports.orders import opened, remove_files
from benchmarks.runs.deleting import discard
from benchmarks.runs.models import Run
from judgments.core.cases import as_text
from judgments.core.errors import InputError, Problem
from judgments.jobs import Job, Turn

# How long a request waits for a worker to start before it does the work itself.
PATIENCE_S = 3
_LOOK_EVERY_S = 0.1


def work_on(pk: int, turn: Turn | None = None) -> None:
    if claim := Claim.take(Import, pk, turn):
        # What a dead worker left. The run that the answers go into is never named before the end.
        if left := Run.objects.filter(pk=claim.errand.run_id or 0).first():
            discard(left)
        if claim.carry_out(_import):
            remove_files(claim.errand)


def wait_for(job: Import) -> Imported:
    """While nobody is at work on any import, there is no worker, and the caller carries this one out."""
    idle_since = time.monotonic()
    while not job.is_over:
        if Import.objects.filter(state=Import.State.WORKING, heartbeat_at__gte=Now() - SILENCE).exists():
            idle_since = time.monotonic()
        elif time.monotonic() - idle_since >= PATIENCE_S:
            work_on(job.pk)
        time.sleep(_LOOK_EVERY_S)
        job.refresh_from_db()
    return outcome_of(job)


def outcome_of(job: Import) -> Imported:
    """Of one that is over. Raises `InputError` if it was refused."""
    if not (run := Run.objects.filter(pk=job.run_id or 0).first()):
        raise _nothing_left_of(job)
    return Imported(run, job.notes)


def dataset_of(job: Import) -> DatasetVersion:
    """Like `outcome_of`, for a file of cases."""
    if not (dataset := DatasetVersion.objects.filter(pk=job.dataset_id or 0).first()):
        raise _nothing_left_of(job)
    return dataset


def _nothing_left_of(job: Import) -> InputError:
    deleted = Problem(f"The {job.product} that this import made has been deleted.")
    return InputError(*(job.problems or [deleted]))


def _import(claim: Claim[Import]) -> Facts:
    # Imported here, so that an idle worker stays small.
    from benchmarks.imports.importing import import_results

    with opened(claim.errand) as (files, choices):
        if isinstance(choices, CaseChoices):
            return {"dataset": choices.store(files[0], _Progress(claim))}
        run, notes = import_results(files, choices, _Progress(claim))
    return {"run": run, "notes_json": as_text(notes)}


class _Progress(Watcher):
    def __init__(self, claim: Claim[Import]) -> None:
        self._claim, self._is_run_named = claim, False

    def has_read(self, rows: int) -> None:
        # After a worker's death, the count of what it stored is out of date.
        self._claim.go_on(rows_read=rows, cases_stored=0)

    def has_stored(self, cases: int) -> None:
        self._claim.go_on(cases_stored=cases)

    def is_storing(self, run: Run) -> None:
        if not self._is_run_named:
            self._is_run_named = True
            self._claim.row.update(run=run)
        self._claim.go_on()


IMPORTS = Job("import", lambda: Import.wanting_a_worker().values_list("pk", flat=True), work_on, slots=2)
