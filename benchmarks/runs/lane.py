"""One backend's share of a run: a fixed set of coroutines that decide case after case."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from benchmarks.runs.ledger import Claim
from benchmarks.runs.models import RunBackend
from benchmarks.runs.sheets import Finished
from judgments.backends.throttle import throttle_for
from judgments.core.backends.base import Backend
from judgments.core.backends.connect import connect
from judgments.core.backends.permuted import Renamed, Shuffled
from judgments.core.decide import decide
from judgments.core.decisions import Decision
from judgments.core.workflows import call_key

# Starts are staggered: replies that arrive at once queue to be read, which would count as latency.
START_SPACING_S = 0.0007
# How long the calls in flight may still take once their backend has stopped.
GRACE_S = 2

Job = tuple[Claim, int]


class Lane:
    def __init__(self, part: RunBackend, finish: Callable[[Claim, Finished], None]) -> None:
        self.run, self.spec, self.finish = part.run, part.spec, finish
        self.area, self.options = part.definition.area, part.run.options
        self.throttle = throttle_for(self.spec)
        # None for the baseline, which calls nothing.
        self.backend: Backend | None = None
        self.activity = ""
        self.stopped_because = ""
        # Once set, the calls in flight are finished and no other is started.
        self.is_yielding = False

    async def get_ready(self, key: str | None) -> None:
        if not self.spec.is_baseline:
            self.backend = connect(self.spec, key, self.options.concurrency)
            await self.backend.prepare(lambda activity: setattr(self, "activity", activity))
            self.activity = ""

    async def work(self, claims: AsyncIterator[Claim], may_call: asyncio.Event) -> None:
        if self.backend:
            await self._ask(self.backend, claims, may_call)
            return
        async for claim in claims:
            for position, case in claim.cases.items():
                self.finish(claim, Finished(position, case, Decision()))

    async def close(self) -> None:
        if self.backend:
            await self.backend.close()

    async def _ask(self, backend: Backend, claims: AsyncIterator[Claim], may_call: asyncio.Event) -> None:
        slots = min(self.options.concurrency, backend.max_concurrency or self.options.concurrency)
        jobs: asyncio.Queue[Job | None] = asyncio.Queue(maxsize=2 * slots)
        passes = self._passes(backend)

        async def feed() -> None:
            async for claim in claims:
                for position in claim.cases:
                    await jobs.put((claim, position))
            for _ in range(slots):
                await jobs.put(None)

        async def serve(slot: int) -> None:
            job = await jobs.get()
            await asyncio.sleep(slot * START_SPACING_S)
            while job and await may_call.wait() and not self.stopped_because:
                claim, position = job
                if not claim.is_lost and not self.is_yielding:
                    await self._decide(passes[claim.batch.repeat], claim, position)
                job = await jobs.get()
            if self.stopped_because and deadline.when() is None:
                deadline.reschedule(asyncio.get_running_loop().time() + GRACE_S)

        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline, asyncio.TaskGroup() as tasks:
                feeder = tasks.create_task(feed())
                await asyncio.wait([tasks.create_task(serve(slot)) for slot in range(slots)])
                feeder.cancel()

    async def _decide(self, backend: Backend, claim: Claim, position: int) -> None:
        case = claim.cases[position]
        call_key.set(f"{self.run.key}/{claim.batch.pk}/{position}")
        decision = await decide(
            self.area,
            backend,
            case.input,
            budget_ms=self.options.budget_ms or self.area.budget_ms,
            retries=self.options.retries,
            throttle=self.throttle,
            held=dict(claim.held[position]) if position in claim.held else None,
        )
        failure = decision.failure
        if failure and failure.stops_backend:
            self.stopped_because = f"{failure.reason}: {failure.detail}"
            return
        self.finish(claim, Finished(position, case, decision))
        # A backend that answers without waiting must not keep the loop to itself.
        await asyncio.sleep(0)

    def _passes(self, backend: Backend) -> list[Backend]:
        varied = {"order": Shuffled, "names": Renamed}
        return [
            varied[variation](backend, seed=f"{self.options.seed}/{repeat}") if variation in varied else backend
            for repeat, variation in enumerate(self.options.passes)
        ]
