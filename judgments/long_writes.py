"""Writing many rows without keeping applications waiting: in short steps, which on SQLite take turns."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from django.db import connection, models

# A step is sized to take this long, whatever its rows weigh.
STEP_S = 0.15
SMALLEST_PART, LARGEST_PART = 50, 5_000
# A writer that waits for SQLite's lock looks again at least every 0.1 s.
PAUSE_S = 0.11
# A writer queues no longer, or in a locked database each would sit out the timeouts of all before it.
LONGEST_QUEUE_S = 10
IDS_READ_AT_ONCE = 100_000


class _Turns:
    """SQLite's lock has no queue, so a writer gets it only if it is free when that writer looks.

    This is the queue for one kind of write in one process. Its pauses let the other writers in.
    """

    def __init__(self, pause_after_s: float) -> None:
        self._pause_after_s = pause_after_s
        self._queue: list[object] = []
        self._moved = threading.Condition()
        self._ended_at = 0.0
        # By how much the time of writing has outrun the time between writes, since the last pause.
        self._ahead_s = 0.0

    def take(self) -> AbstractContextManager[None]:
        # Inside a transaction the caller holds the database's lock, which whoever has the turn is waiting for.
        if connection.vendor != "sqlite" or connection.in_atomic_block:
            return nullcontext()
        return self._turn()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        place = object()
        self._queue.append(place)
        try:
            with self._moved:
                self._moved.wait_for(lambda: self._queue[0] is place, LONGEST_QUEUE_S)
            self._pause_if_due()
            started = time.monotonic()
            yield
            self._ended_at = time.monotonic()
            self._ahead_s += self._ended_at - started
        finally:
            with self._moved:
                self._queue.remove(place)
                self._moved.notify_all()

    def _pause_if_due(self) -> None:
        self._ahead_s = max(0, self._ahead_s - (time.monotonic() - self._ended_at))
        if self._ahead_s > self._pause_after_s:
            time.sleep(PAUSE_S)
            self._ahead_s = 0


# Around one transaction of a long job.
write_step = _Turns(pause_after_s=STEP_S).take
# Around one batch of an application. It has a queue of its own, so that it never stands behind long jobs.
senders_turn = _Turns(pause_after_s=1).take


def in_parts(rows: models.QuerySet[Any]) -> Iterator[list[int]]:
    """Primary keys, for changing many rows: each part is a `write_step`, to be made in one transaction.

    They are found outside it, so check them again there.
    """
    size, last = SMALLEST_PART, 0
    while ids := list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[:IDS_READ_AT_ONCE]):
        last = ids[-1]
        while ids:
            part, ids = ids[:size], ids[size:]
            with write_step():
                started = time.monotonic()
                yield part
            took_s = time.monotonic() - started
            size = max(SMALLEST_PART, min(int(size * STEP_S / max(took_s, 1e-3)), 2 * size, LARGEST_PART))


def delete_in_parts(rows: models.QuerySet[Any]) -> None:
    for ids in in_parts(rows):
        rows.model._base_manager.filter(pk__in=ids).delete()
