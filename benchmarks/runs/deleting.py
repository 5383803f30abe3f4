"""Deleting a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models.functions import Now

from benchmarks.removing import hide, removals, remove_hidden
from benchmarks.runs.models import Run, RunRecord, Source, State
from judgments.core.errors import InputError

RUN_DELETIONS = removals(Run)


def delete_run(run: Run) -> None:
    """An import notices at its next batch, and ends."""
    if run.is_active and run.source == Source.LIVE:
        raise InputError(f"{run} is still going. Cancel it first.")
    discard(run)


def discard(run: Run) -> None:
    hide(Run.objects.filter(pk=run.pk))
    remove_hidden(run, run.size)


@contextmanager
def deleted_on_failure(run: Run) -> Iterator[None]:
    """For filling a new run with answers that are at hand."""
    try:
        yield
    except BaseException as error:
        is_gone = not Run.objects.filter(pk=run.pk).exists()
        discard(run)
        if is_gone and isinstance(error, Exception):
            raise InputError(f"{run} was deleted before all of its answers were stored.") from None
        raise


@contextmanager
def still_wanted(run: Run) -> Iterator[None]:
    """A transaction that adds to a run, unless it was cancelled or deleted. It counts as a sign of life."""
    with transaction.atomic():
        if not Run.objects.filter(pk=run.pk).exclude(state=State.CANCELLED).update(heartbeat_at=Now()):
            raise InputError(f"{run} was cancelled before all of its answers were stored, and is removed.")
        yield


def being_deleted() -> list[tuple[str, int]]:
    """Each run, and how many of its records are left."""
    hidden = Run.with_deleted.exclude(remove_after=None)
    return [(str(run), RunRecord.objects.filter(backend__run=run).count()) for run in hidden]
