"""One backend's share of a run: a fixed set of coroutines that decide case after case."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from benchmarks.runs.ledger import Claim, Job
from benchmarks.runs.models import RunBackend
from benchmarks.runs.pausing import Watch
from benchmarks.runs.sheets import Finished
from benchmarks.runs.training.connecting import backend_in_run
from judgments.backends.throttle import throttle_for
from judgments.core.backends.base import Backend
from judgments.core.backends.connect import connect
from judgments.core.backends.permuted import Renamed, Shuffled
from judgments.core.decide import decide
from judgments.core.decisions import Decision, Reply
from judgments.core.workflows import call_key

# Starts are staggered: replies that arrive at once queue to be read, which would count as latency.
START_SPACING_S = 0.0007
# How long the calls in flight may still take once their backend has stopped.
GRACE_S = 2


class Lane:
    def __init__(self, part: RunBackend, finish: Callable[[Claim, Finished], None]) -> None:
        self.run, self.spec, self.finish = part.run, part.spec, finish
        self.area, self.options = part.definition.area, part.run.options
        self.throttle = throttle_for(self.spec)
        self.watch = Watch(
            part,
            self.options.concurrency,
            ask=self._decide,
            probe=self._probe,
            finish=self._finish,
            stop=self.stop,
        )
        # The backend as each pass asks it. Empty for the baseline, which calls nothing.
        self.passes: list[Backend] = []
        self.backend = backend_in_run(part)
        # The models that served its reused answers.
        self.reused_models: set[str] = set()
        self.stopped_because = ""
        # Once set, the calls in flight are finished and no other is started.
        self.is_yielding = False
        self._preparing = ""
        self._deadline: asyncio.Timeout | None = None

    @property
    def activity(self) -> str:
        pause = self.watch.pause
        return f"paused after {pause.reason}" if pause and not self.stopped_because else self._preparing

    async def get_ready(self, key: str | None) -> None:
        if not self.spec.is_baseline:
            self.backend = self.backend or connect(self.spec, key, self.options.concurrency)
            await self.backend.prepare(lambda activity: setattr(self, "_preparing", activity))
            self.passes, self._preparing = self._passes(self.backend), ""

    async def work(self, claims: AsyncIterator[Claim], may_call: asyncio.Event) -> None:
        if self.backend:
            await self._ask(self.backend, claims, may_call)
            self.watch.wind_up()
            return
        async for claim in claims:
            for position, case in claim.cases.items():
                self.finish(claim, Finished(position, case, Decision()))

    def stop(self, reason: str, grace_s: float = GRACE_S) -> None:
        if not self.stopped_because:
            self.stopped_because = reason
            if self._deadline:
                self._deadline.reschedule(asyncio.get_running_loop().time() + grace_s)

    async def close(self) -> None:
        self.watch.wind_up()
        if self.backend:
            await self.backend.close()

    async def _ask(self, backend: Backend, claims: AsyncIterator[Claim], may_call: asyncio.Event) -> None:
        slots = min(self.options.concurrency, backend.max_concurrency or self.options.concurrency)
        jobs: asyncio.Queue[Job | None] = asyncio.Queue(maxsize=2 * slots)
        watch = self.watch

        async def feed() -> None:
            async for claim in claims:
                for position in claim.cases:
                    await jobs.put(Job(claim, position))
            for _ in range(slots):
                await jobs.put(None)

        async def serve(slot: int) -> None:
            job = await jobs.get()
            await asyncio.sleep(slot * START_SPACING_S)
            while job and await may_call.wait():
                await watch.wait_for_turn()
                if self.stopped_because:
                    return
                if not job.claim.is_lost and not self.is_yielding:
                    await watch.decide(job)
                    # A backend that answers without waiting must not keep the loop to itself.
                    await asyncio.sleep(0)
                job = watch.again.popleft() if watch.again and not watch.pause else await jobs.get()

        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._deadline, asyncio.TaskGroup() as tasks:
                    feeder = tasks.create_task(feed())
                    await asyncio.wait([tasks.create_task(serve(slot)) for slot in range(slots)])
                    feeder.cancel()
                    if not self.is_yielding and not self.stopped_because:
                        await watch.check_the_last()
        finally:
            self._deadline = None

    async def _decide(self, job: Job) -> Decision:
        claim, position = job
        call_key.set(f"{self.run.key}/{claim.batch.pk}/{position}")
        held = dict(claim.held[position]) if position in claim.held else None
        return await self._call(self.passes[claim.batch.repeat], job.case.input, self.options.retries, held)

    async def _probe(self, input: Any) -> Decision:
        call_key.set(f"{self.run.key}/probe/{uuid4()}")
        return await self._call(self.passes[0], input, retries=0)

    async def _call(
        self, backend: Backend, input: Any, retries: int | None, held: dict[str, Reply] | None = None
    ) -> Decision:
        budget_ms = self.options.budget_ms or self.area.budget_ms
        return await decide(
            self.area, backend, input, budget_ms=budget_ms, retries=retries, throttle=self.throttle, held=held
        )

    def _finish(self, job: Job, decision: Decision) -> None:
        if (self.reused_models or job.claim.held) and (other := self._other_model(decision)):
            self.stop(
                f"It now answers as {other}, and the reused answers are another model's. Start a new run."
            )
        else:
            self.finish(job.claim, Finished(job.position, job.case, decision))

    def _other_model(self, decision: Decision) -> str | None:
        replies = [reply for reply in decision.replies.values() if reply.model]
        known = self.reused_models | {reply.model for reply in replies if reply.reused_from}
        return next((reply.model for reply in replies if known and reply.model not in known), None)

    def _passes(self, backend: Backend) -> list[Backend]:
        varied = {"order": Shuffled, "names": Renamed}
        return [
            varied[variation](backend, seed=f"{self.options.seed}/{repeat}") if variation in varied else backend
            for repeat, variation in enumerate(self.options.passes)
        ]
