"""Celery's part. A message only wakes a worker, so losing or repeating one does no harm."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from celery import shared_task
from django.db import close_old_connections, connections, transaction

from benchmarks.runs.models import Run, State
from judgments.verdicts.tasks import resend_waiting_verdicts

logger = logging.getLogger(__name__)

# Runs that one worker process carries out side by side.
SLOTS = 4
# With every slot taken and another run waiting, a run gives its slot up after this long.
TURN_S = 10
SWEEP_EVERY_S = 1

shutting_down = threading.Event()
_others_are_waiting = threading.Event()
_working_on: set[int] = set()
_working_on_lock = threading.Lock()


def wake_worker(run_id: int) -> None:
    """If the broker is away, the launch still stands and a sweeper finds the run."""
    transaction.on_commit(lambda: work_on_run.apply_async([run_id], retry=False), robust=True)


@shared_task(name="runs.work_on_run")  # type: ignore[untyped-decorator]
def work_on_run(run_id: int) -> None:
    from benchmarks.runs.work import work_on

    with _working_on_lock:
        if run_id in _working_on or len(_working_on) >= SLOTS:
            return
        _working_on.add(run_id)
    turn_ends = time.monotonic() + TURN_S
    try:
        if run := Run.objects.filter(pk=run_id, state=State.RUNNING, in_process=False).first():
            work_on(
                run,
                should_yield=lambda: _others_are_waiting.is_set() and time.monotonic() > turn_ends,
                should_stop=shutting_down.is_set,
            )
    finally:
        _working_on.discard(run_id)
        connections.close_all()


def sweep_until_shutdown() -> None:
    """Take up whatever has free work: after a crash, a lost message, or to join other workers.

    It does not go through the broker, which may be away, or hand the message to a worker that is full.
    """
    with ThreadPoolExecutor(SLOTS, "run") as threads:
        while not shutting_down.is_set():
            try:
                close_old_connections()
                for run_id in _runs_to_take_up():
                    threads.submit(work_on_run.apply, [run_id])
                resend_waiting_verdicts()
            except Exception as error:
                logger.warning("Could not look for waiting runs: %s", error)
            shutting_down.wait(SWEEP_EVERY_S)


def _runs_to_take_up() -> list[int]:
    from benchmarks.runs.control import runs_wanting_a_worker

    waiting = [run_id for run_id in runs_wanting_a_worker() if run_id not in _working_on]
    free_slots = SLOTS - len(_working_on)
    if waiting and not free_slots:
        _others_are_waiting.set()
    else:
        _others_are_waiting.clear()
    return waiting[:free_slots]
