"""Changing many rows without keeping senders waiting."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from django.db import connection
from django.db.models import QuerySet

# A part is sized to take this long, whatever its rows weigh.
PART_S = 0.15
SMALLEST_PART, LARGEST_PART = 50, 5_000
# A sender that waits for SQLite's lock looks again at least every 0.1 s.
PAUSE_S = 0.11
IDS_READ_AT_ONCE = 100_000

Part = TypeVar("Part")


def in_parts(rows: QuerySet[Any]) -> Iterator[list[int]]:
    """Primary keys, for one transaction at a time. They are found outside it, so check them again there."""
    size, last, busy_s = SMALLEST_PART, 0, 0.0
    while ids := list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[:IDS_READ_AT_ONCE]):
        last = ids[-1]
        while ids:
            part, ids, started = ids[:size], ids[size:], time.monotonic()
            yield part
            took_s = time.monotonic() - started
            size = max(SMALLEST_PART, min(int(size * PART_S / max(took_s, 1e-3)), 2 * size, LARGEST_PART))
            if (busy_s := busy_s + took_s) > PART_S / 2 and connection.vendor == "sqlite":
                time.sleep(PAUSE_S)
                busy_s = 0


def with_pauses(parts: Iterable[Part]) -> Iterator[Part]:
    """For short writes that follow each other so closely that a sender would never find the lock free."""
    rested_at = time.monotonic()
    for part in parts:
        if time.monotonic() - rested_at > 2 * PART_S and connection.vendor == "sqlite":
            time.sleep(PAUSE_S)
            rested_at = time.monotonic()
        yield part


def delete_in_parts(rows: QuerySet[Any]) -> None:
    for ids in in_parts(rows):
        rows.model._base_manager.filter(pk__in=ids).delete()
