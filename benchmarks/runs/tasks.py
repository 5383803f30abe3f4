"""Celery's part. A message only wakes a worker, so losing or repeating one does no harm."""

import threading
import time

from celery import shared_task
from django.db import connections, transaction

from benchmarks.runs.free_work import runs_wanting_a_worker
from benchmarks.runs.models import Run, State

# Runs that one worker process carries out side by side.
SLOTS = 4
# With every slot taken and another run waiting, a run gives its slot up after this long.
TURN_S = 10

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


def runs_to_take_up() -> list[int]:
    """As many as there are free slots. With none free, the runs at work are told that others wait."""
    waiting = [run_id for run_id in runs_wanting_a_worker() if run_id not in _working_on]
    free_slots = SLOTS - len(_working_on)
    if waiting and not free_slots:
        _others_are_waiting.set()
    else:
        _others_are_waiting.clear()
    return waiting[:free_slots]
