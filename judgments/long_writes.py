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
# A sender that waits for SQLite's lock looks again at least every 0.1 s.
PAUSE_S = 0.11
IDS_READ_AT_ONCE = 100_000


class _Turns:
    """SQLite's lock has no queue, so a sender gets it only if it is free when the sender looks."""

    def __init__(self) -> None:
        self._next, self._writing = threading.Lock(), threading.Lock()
        self._ended_at = 0.0
        # By how much the time of writing has outrun the time between writes, since the last pause.
        self._ahead_s = 0.0

    @contextmanager
    def take(self) -> Iterator[None]:
        # With one lock, a thread that has just written would get it again before any other woke up.
        with self._next:
            self._writing.acquire()
        try:
            self._pause_if_due()
            started = time.monotonic()
            yield
            self._ended_at = time.monotonic()
            self._ahead_s += self._ended_at - started
        finally:
            self._writing.release()

    def _pause_if_due(self) -> None:
        self._ahead_s = max(0, self._ahead_s - (time.monotonic() - self._ended_at))
        if self._ahead_s > STEP_S:
            time.sleep(PAUSE_S)
            self._ahead_s = 0


_turns = _Turns()


def write_step() -> AbstractContextManager[None]:
    """Around one transaction of a long job. A process makes one at a time, with pauses for senders."""
    # Inside a transaction the caller holds the database's lock, which whoever has the turn is waiting for.
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return nullcontext()
    return _turns.take()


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
