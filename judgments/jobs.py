"""How long work reaches a worker: the database says what there is to do, and a message only says "look now".

So a lost or repeated message does no harm, and what a dead worker left is found by the next one.
To add a kind of work, make a `Job` and list it in `evalsite/worker.py`.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from celery import shared_task
from django.db import close_old_connections, connections, transaction

logger = logging.getLogger(__name__)

LOOK_EVERY_S = 1
# With every slot taken and more work waiting, a job that can pause gives its slot up after this long.
TURN_S = 10

_woken = threading.Event()


@dataclass(frozen=True)
class Turn:
    """Tells work that can be paused when to do so."""

    others_are_waiting: threading.Event
    shutting_down: threading.Event
    ends_at: float = field(default_factory=lambda: time.monotonic() + TURN_S)

    def should_yield(self) -> bool:
        return self.others_are_waiting.is_set() and time.monotonic() > self.ends_at

    def should_stop(self) -> bool:
        return self.shutting_down.is_set()


@dataclass(frozen=True)
class Job:
    """A kind of long work."""

    name: str
    # The ids of the rows that want a worker, the most urgent first, with those whose worker has died.
    waiting: Callable[[], Iterable[int]]
    # Several workers may be given the same id, so this must first claim its work in the database.
    work: Callable[[int, Turn], None]
    # How many one worker process carries out side by side.
    slots: int = 4


def wake_workers() -> None:
    """If the broker is away, the work is found a moment later all the same."""
    transaction.on_commit(lambda: look_for_work.apply_async(retry=False), robust=True)


@shared_task(name="look_for_work")  # type: ignore[untyped-decorator]
def look_for_work() -> None:
    _woken.set()


def work_until(shutting_down: threading.Event, jobs: Iterable[Job]) -> None:
    """Returns once the work under way has ended or been paused."""
    crews = [_Crew(job, shutting_down) for job in jobs]
    while not shutting_down.is_set():
        _woken.clear()
        for crew in crews:
            try:
                close_old_connections()
                crew.fill_slots()
            except Exception as error:
                logger.warning("Could not look for a waiting %s: %s", crew.job.name, error)
        _woken.wait(LOOK_EVERY_S)
    for crew in crews:
        crew.threads.shutdown()


class _Crew:
    """One job's threads in one worker. Each job has its own, so that none keeps another waiting."""

    def __init__(self, job: Job, shutting_down: threading.Event) -> None:
        self.job, self.shutting_down = job, shutting_down
        self.threads = ThreadPoolExecutor(job.slots, job.name)
        self.working_on: set[int] = set()
        self.others_are_waiting = threading.Event()

    def fill_slots(self) -> None:
        taken = self.working_on.copy()
        waiting = [id for id in self.job.waiting() if id not in taken]
        free_slots = self.job.slots - len(taken)
        if len(waiting) > free_slots:
            self.others_are_waiting.set()
        else:
            self.others_are_waiting.clear()
        for id in waiting[:free_slots]:
            self.working_on.add(id)
            self.threads.submit(self._work, id)

    def _work(self, id: int) -> None:
        try:
            self.job.work(id, Turn(self.others_are_waiting, self.shutting_down))
        except Exception:
            logger.exception("The work on %s %s failed.", self.job.name, id)
            # Keeps the slot for a moment, so that work that always fails is not retried in a tight loop.
            self.shutting_down.wait(LOOK_EVERY_S)
        finally:
            connections.close_all()
            self.working_on.discard(id)
        if self.others_are_waiting.is_set():
            _woken.set()
