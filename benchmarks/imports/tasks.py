"""Imports, as work for a worker. One that is interrupted starts over."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from benchmarks.imports.choices import Imported, Watcher
from benchmarks.imports.models import SILENCE, Import
from benchmarks.imports.orders import opened, remove_files
from benchmarks.runs.deleting import discard
from benchmarks.runs.models import Run
from judgments.core.errors import InputError, Problem
from judgments.jobs import Job, Turn

logger = logging.getLogger(__name__)

MOST_DEATHS = 2
BEAT_EVERY_S = 1
# How long a request waits for a worker to start before it does the work itself.
PATIENCE_S = 3
_LOOK_EVERY_S = 0.1

_TOO_MUCH = Problem(
    f"A worker died over this import {MOST_DEATHS + 1} times.", "Check the workers' memory and log."
)
_BROKEN = Problem("The import failed, through no fault of the file.", "The log says why. Try again.")


def work_on(pk: int, turn: Turn | None = None) -> None:
    # Imported here, so that an idle worker stays small.
    from benchmarks.imports.importing import import_results

    if not (job := _claim(pk)):
        return
    claim = _Claim(job, turn)
    try:
        with claim.kept_alive():
            # What a dead worker left. The run that the answers go into is never named before the end.
            if left := Run.objects.filter(pk=job.run_id or 0).first():
                discard(left)
            if job.deaths > MOST_DEATHS:
                raise InputError(_TOO_MUCH)
            with opened(job) as (files, choices):
                run, notes = import_results(files, choices, claim)
    except _Interrupted:
        claim.row.update(state=Import.State.WAITING, lease=None, rows_read=0)
    except InputError as error:
        claim.end(Import.State.REFUSED, run=None, problems_json=_json(error.problems))
    except Exception:
        logger.exception("%s failed.", job)
        claim.end(Import.State.REFUSED, run=None, problems_json=_json([_BROKEN]))
    else:
        claim.end(Import.State.DONE, run=run, notes_json=_json(notes))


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
        raise InputError(*(job.problems or [Problem("The run that this import made has been deleted.")]))
    return Imported(run, job.notes)


class _Interrupted(BaseException):
    """The worker is shutting down, or another has taken the import over."""


class _Claim(Watcher):
    def __init__(self, job: Import, turn: Turn | None) -> None:
        self.job, self.turn = job, turn
        self.row = Import.objects.filter(pk=job.pk, lease=job.lease)
        self._rows_read, self._is_lost = 0, False
        self._run: Run | None = None

    def has_read(self, rows: int) -> None:
        self._rows_read = rows
        self._check()

    def is_storing(self, run: Run) -> None:
        if self._run is None:
            self._run = run
            self.row.update(run=run)
        self._check()

    def end(self, state: Import.State, **facts: Any) -> None:
        if self.row.update(state=state, rows_read=self._rows_read, **facts):
            remove_files(self.job)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """By a thread of its own, since some steps of a large import report nothing for long."""
        is_over = threading.Event()
        beating = threading.Thread(target=self._beat, args=[is_over], daemon=True)
        beating.start()
        try:
            yield
        finally:
            is_over.set()
            beating.join()

    def _beat(self, is_over: threading.Event) -> None:
        while not is_over.wait(BEAT_EVERY_S):
            with suppress(DatabaseError, InterfaceError):
                self._is_lost = not self.row.update(heartbeat_at=Now(), rows_read=self._rows_read)
        connection.close()

    def _check(self) -> None:
        if self._is_lost or (self.turn and self.turn.should_stop()):
            raise _Interrupted


def _wanting_a_worker() -> QuerySet[Import]:
    abandoned = Q(state=Import.State.WORKING, heartbeat_at__lt=Now() - SILENCE)
    return Import.objects.filter(Q(state=Import.State.WAITING) | abandoned).order_by("pk")


def _claim(pk: int) -> Import | None:
    """Of two workers that race for an import, only one changes its row."""
    free = _wanting_a_worker().filter(pk=pk)
    if not (job := free.first()):
        return None
    unchanged = free.filter(state=job.state, lease=job.lease)
    job.lease, job.deaths = uuid.uuid4(), job.deaths + (job.state == Import.State.WORKING)
    is_mine = unchanged.update(
        state=Import.State.WORKING, heartbeat_at=Now(), lease=job.lease, deaths=job.deaths
    )
    return job if is_mine else None


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


IMPORTS = Job("import", lambda: _wanting_a_worker().values_list("pk", flat=True), work_on, slots=2)
