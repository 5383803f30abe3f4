"""Carrying out a run: what a Celery worker does, and what `compare` and `resume` do in their own process.

Calls are made on an event loop, and everything that touches the database runs on one other thread,
so that storing a decision never adds to the latency of the next.
"""

import asyncio
import logging
import statistics
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError, connections
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_fixed

from benchmarks.runs.control import settle
from benchmarks.runs.lane import Lane
from benchmarks.runs.ledger import Claim, Ledger
from benchmarks.runs.models import Run, RunBackend, State
from benchmarks.runs.sheets import Finished
from benchmarks.runs.steady_clock import steady_the_clock
from judgments.backends.resolve import key_for
from judgments.core.errors import InputError

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

STORE_EVERY_S = 0.2
MOST_UNWRITTEN = 2000
# How long finished decisions are held, with calls paused, while the database is away or full.
DATABASE_PATIENCE_S = 60
# Calls pause once the database has kept a worker waiting this long, so that little is ever unwritten.
SLOW_DATABASE_S = 1
DATABASE_FAULTS = (OperationalError, InterfaceError)
LAG_PROBE_S = 0.02


def work_on(
    run: Run,
    *,
    should_yield: Callable[[], bool] = lambda: False,
    should_stop: Callable[[], bool] = lambda: False,
) -> None:
    """Work until no batch is free. To yield is to start no more calls; to stop also drops those in flight."""
    if run.state == State.RUNNING:
        backends = [each for each in run.backends.all() if each.done < each.total and not each.stopped_because]
        with ThreadPoolExecutor(1, "storage") as storage:
            shift = Shift(run, backends, storage, should_yield, should_stop)
            try:
                asyncio.run(shift.work())
            finally:
                storage.submit(connections.close_all)
    settle(run)


def work_to_the_end(run: Run, *, should_stop: Callable[[], bool] = lambda: False) -> None:
    """Also waits out the leases of a process that died."""
    work_on(run, should_stop=should_stop)
    while run.state == State.RUNNING and not should_stop():
        time.sleep(0.25)
        work_on(run, should_stop=should_stop)


class Shift:
    """One worker's stretch of work on one run."""

    def __init__(
        self,
        run: Run,
        backends: list[RunBackend],
        storage: ThreadPoolExecutor,
        should_yield: Callable[[], bool],
        should_stop: Callable[[], bool],
    ) -> None:
        self.storage, self.should_yield, self.should_stop = storage, should_yield, should_stop
        self.ledger = Ledger(run)
        self.lanes = {backend: Lane(backend, self._finish) for backend in backends}
        self.unwritten: dict[Claim, list[Finished]] = defaultdict(list)
        self.lags_ms: deque[float] = deque(maxlen=5000)
        self.may_call = asyncio.Event()
        self.has_given_up = False

    async def work(self) -> None:
        deciding = asyncio.create_task(self._decide_everything())
        try:
            await self._keep_books(deciding)
        except asyncio.CancelledError:
            # Ctrl-C does not wait for a database that is away.
            self.has_given_up = True
            raise
        except Exception as error:
            is_a_bug = not isinstance(error, DATABASE_FAULTS)
            logger.error("%s could not store its results: %s", self.ledger.run, error, exc_info=is_a_bug)
            self.has_given_up = True
            self.unwritten.clear()
            # A worker that is shutting down has not waited long; the next one may find the database back.
            if not self.should_stop():
                for backend in self.lanes:
                    await self._stop(backend, f"Results could not be stored: {error}")
        finally:
            deciding.cancel()
            await asyncio.wait([deciding])
            await asyncio.gather(*(lane.close() for lane in self.lanes.values()))
            await self._store()
            await self._database(self.ledger.release)

    async def _keep_books(self, deciding: asyncio.Task[None]) -> None:
        while not deciding.done() and not self.should_stop() and await self._database(self.ledger.check_in):
            self.may_call.set()
            await asyncio.wait([deciding], timeout=STORE_EVERY_S)
            await self._store()
            await self._stop_the_deleted()
            for backend, lane in self.lanes.items():
                lane.is_yielding |= self.should_yield()
                if backend.activity != lane.activity:
                    backend.activity = lane.activity
                    await self._database(self.ledger.note, backend, activity=lane.activity)

    async def _decide_everything(self) -> None:
        # Loading a library or a model stalls the loop, so every backend is ready before any call is timed.
        await asyncio.gather(*(self._or_stop(backend, self._get_ready) for backend in self.lanes))
        steady_the_clock()
        ready = [backend for backend, lane in self.lanes.items() if not lane.stopped_because]
        watcher = asyncio.create_task(self._watch_lag())
        try:
            await asyncio.gather(*(self._or_stop(backend, self._drive) for backend in ready))
        finally:
            watcher.cancel()

    async def _get_ready(self, backend: RunBackend) -> None:
        lane = self.lanes[backend]
        await lane.get_ready(await self._database(key_for, backend.spec))
        if lane.backend:
            lane.watch.samples = await self._database(self.ledger.sample_inputs)
            lane.reused_models = await self._database(self.ledger.reused_models, backend)

    async def _drive(self, backend: RunBackend) -> None:
        await self.lanes[backend].work(self._claims(backend), self.may_call)
        if len(self.lags_ms) > 1:
            lag_ms = statistics.quantiles(self.lags_ms, n=20, method="inclusive")[-1]
            await self._database(self.ledger.note_lag, backend, lag_ms)

    async def _or_stop(self, backend: RunBackend, step: Callable[[RunBackend], Awaitable[None]]) -> None:
        """Whatever goes wrong stops this backend alone, and the run says why."""
        lane = self.lanes[backend]
        try:
            await step(backend)
        except InputError as error:
            lane.stopped_because = str(error)
        except Exception as error:
            if self.should_stop():
                return
            logger.exception("%s failed on backend %s", self.ledger.run, backend.pk)
            lane.stopped_because = f"Evalsite itself failed ({type(error).__name__}); its log says more."
        if lane.stopped_because:
            await self._stop(backend, lane.stopped_because)

    async def _claims(self, backend: RunBackend) -> AsyncIterator[Claim]:
        lane = self.lanes[backend]
        while not lane.is_yielding and (claim := await self._database(self.ledger.claim, backend)):
            yield claim
            # Without this, a backend that answers faster than the database writes would fill the memory.
            if backend.spec.is_baseline or sum(map(len, self.unwritten.values())) > MOST_UNWRITTEN:
                await self._store()

    def _finish(self, claim: Claim, finished: Finished) -> None:
        self.unwritten[claim].append(finished)

    async def _store(self) -> None:
        for claim in list(self.unwritten):
            if finished := self.unwritten.pop(claim, None):
                await self._database(self.ledger.store, claim, finished)
        for lane in self.lanes.values():
            while lane.watch.ended_pauses:
                await self._database(lane.watch.ended_pauses.pop(0).save)

    async def _stop_the_deleted(self) -> None:
        if saved := [backend for backend in self.lanes if backend.spec.saved_id]:
            for backend in await self._database(self.ledger.deleted, saved):
                self.lanes[backend].stop(f"The saved backend “{backend.name}” has been deleted.", grace_s=0)

    async def _stop(self, backend: RunBackend, reason: str) -> None:
        await self._database(self.ledger.note, backend, stopped_because=reason.replace("\0", ""), activity="")

    async def _watch_lag(self) -> None:
        while True:
            started = time.perf_counter()
            await asyncio.sleep(LAG_PROBE_S)
            self.lags_ms.append((time.perf_counter() - started - LAG_PROBE_S) * 1000)

    async def _database(self, action: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
        def pause(_: object) -> None:
            self.may_call.clear()
            self.storage.submit(connections.close_all)

        def is_out_of_patience(state: RetryCallState) -> bool:
            waited_s = state.seconds_since_start or 0
            return waited_s >= DATABASE_PATIENCE_S or self.has_given_up or self.should_stop()

        async def attempt() -> Result:
            outcome = asyncio.wrap_future(self.storage.submit(partial(action, *args, **kwargs)))
            # Shielded, so that Ctrl-C cannot lose decisions that are on their way to the database.
            # Nobody then awaits a failure, and asyncio would print it unless it has been looked at.
            outcome.add_done_callback(asyncio.Future.exception)
            return await asyncio.shield(outcome)

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(DATABASE_FAULTS),
            wait=wait_fixed(0.5),
            stop=is_out_of_patience,
            before_sleep=pause,
            reraise=True,
        )
        too_slow = asyncio.get_running_loop().call_later(SLOW_DATABASE_S, self.may_call.clear)
        try:
            result: Result = await retrying(attempt)
        finally:
            too_slow.cancel()
        return result
