"""The bounded queue through which records and receipts leave. Putting a line in never waits for the network."""

import asyncio
import logging
import threading
from collections import Counter, deque
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

import httpx
import msgspec

from judgments.core.telemetry import Dropped

log = logging.getLogger("evalsite.client")

MAX_QUEUED_BYTES = 32_000_000
# Under the megabyte at which proxies commonly refuse a body.
BATCH_LINES, BATCH_BYTES = 1000, 900_000
PAUSE_S, LONGEST_PAUSE_S = 0.25, 10.0
# Sending the same batch again would be refused again.
REFUSED_FOR_GOOD = (400, 413, 422)


class Queued(NamedTuple):
    # None for a line whose loss cannot be put down to a purpose.
    purpose: str | None
    json: bytes


class Batch(NamedTuple):
    lines: list[Queued]
    notices: list[Dropped]

    @property
    def body(self) -> bytes:
        return b"\n".join([*(line.json for line in self.lines), *map(msgspec.json.encode, self.notices)])


class Rejection(msgspec.Struct):
    line: int
    reason: str


class Acknowledgement(msgspec.Struct):
    accepted: int
    rejected: list[Rejection] = []


class Outbox:
    def __init__(self, size: int) -> None:
        self.size = size
        self.dropped = 0
        self._lines: deque[Queued] = deque()
        self._bytes = 0
        self._unreported: Counter[str] = Counter()
        # Kept as it is until acknowledged, so that a resent line has the id that it had the first time.
        self._batch: Batch | None = None
        self._lock = threading.RLock()
        self._wake, self._idle = asyncio.Event(), asyncio.Event()

    def put(self, line: Queued) -> None:
        with self._lock:
            if len(self._lines) >= self.size or self._bytes + len(line.json) > MAX_QUEUED_BYTES:
                self.drop(line.purpose, "the queue is full")
            else:
                self._lines.append(line)
                self._bytes += len(line.json)

    def drop(self, purpose: str | None, why: str) -> None:
        with self._lock:
            self.dropped += 1
            if purpose is not None:
                self._unreported[purpose] += 1
            # The 1st, 2nd, 4th, 8th... so that an outage does not flood the log.
            if self.dropped.bit_count() == 1:
                log.warning("Dropped a line for Evalsite, %d so far: %s.", self.dropped, why)

    async def keep_sending(self, http: httpx.AsyncClient) -> None:
        pause_s = PAUSE_S
        while True:
            self._wake.clear()
            try:
                while batch := self._next_batch():
                    await self._send(http, batch)
                    self._batch = None
                pause_s = PAUSE_S
                self._idle.set()
            # Whatever it was, the sender must outlive it.
            except Exception as error:
                if pause_s == PAUSE_S:
                    log.warning("Evalsite did not take the records, which will be sent again: %r", error)
                pause_s = min(pause_s * 2, LONGEST_PAUSE_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause_s):
                    await self._wake.wait()

    async def flush(self, timeout_s: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while self._batch or self._lines or self._unreported:
                    self._idle.clear()
                    self._wake.set()
                    await self._idle.wait()
                return True
        return False

    def abandon(self) -> None:
        with self._lock:
            unsent = len(self._lines) + (len(self._batch.lines) if self._batch else 0)
            self.dropped += unsent
            self._lines.clear()
            self._batch = None
        if unsent:
            log.warning("Closed with %d lines that Evalsite has not acknowledged.", unsent)

    def _next_batch(self) -> Batch | None:
        with self._lock:
            if self._batch is None and (self._lines or self._unreported):
                notices = [Dropped(name, count, uuid4().hex) for name, count in self._unreported.items()]
                self._unreported.clear()
                self._batch = Batch(self._take_lines(), notices)
            return self._batch

    def _take_lines(self) -> list[Queued]:
        lines: list[Queued] = []
        size = 0
        while self._lines and len(lines) < BATCH_LINES:
            if lines and size + len(self._lines[0].json) > BATCH_BYTES:
                break
            lines.append(self._lines.popleft())
            size += len(lines[-1].json)
        self._bytes -= size
        return lines

    async def _send(self, http: httpx.AsyncClient, batch: Batch) -> None:
        headers = {"Content-Type": "application/x-ndjson"}
        response = await http.post("records", content=batch.body, headers=headers)
        if response.status_code in REFUSED_FOR_GOOD and batch.lines:
            for line in batch.lines:
                self.drop(line.purpose, f"Evalsite answered HTTP {response.status_code}")
            with self._lock:
                for notice in batch.notices:
                    self._unreported[notice.purpose] += notice.count
            return
        response.raise_for_status()
        for rejection in msgspec.json.decode(response.content, type=Acknowledgement).rejected:
            if 1 <= rejection.line <= len(batch.lines):
                self.drop(batch.lines[rejection.line - 1].purpose, rejection.reason)
