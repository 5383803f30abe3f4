"""Puts a roster and its evidence to a jury, through `decide`, and assembles the verdict."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from typing import Any

import msgspec

from judgments.core.areas.requirements import Requirements
from judgments.core.areas.requirements.opinion import Status
from judgments.core.areas.requirements.reading import observations
from judgments.core.areas.requirements.roster import AREA, Requirement
from judgments.core.backends.base import Backend, BackendSpec
from judgments.core.decide import Throttle, decide
from judgments.core.decisions import Failure, Reply, Request
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.requirements.document import not_judged_in
from judgments.core.requirements.joining import adopt, vote
from judgments.core.requirements.panels import midpoint
from judgments.core.requirements.replay import Replay
from judgments.core.requirements.verdict import Attempt, Invocation, Jury, Member, Verdict

# A long roster gets this much for each call, where that is more than the area's own budget.
BUDGET_PER_CALL_MS = 60_000


class Hearing:
    """One evaluation. Making it checks the configuration and calls nothing."""

    def __init__(
        self, definition: Definition, evidence: Any, jury: Jury, budget_ms: float | None = None
    ) -> None:
        if definition.area != AREA:
            raise InputError(f"“{definition.name}” is not a definition of requirements.")
        self.area, self.evidence, self.jury = Requirements(definition), evidence, jury
        if evidence in (None, "", {}, []) and any(spec.protocol != "workflow" for spec in jury.backends):
            raise InputError("There is no evidence. Give some; only a workflow backend can look for its own.")
        self.area.next_requests(evidence, {})
        self._not_judged = not_judged_in(self.area.settings)
        if jury.panel:
            threshold = midpoint(self.area.settings.thresholds)
            self.jury = Jury(jury.backends, msgspec.structs.replace(jury.panel, threshold=threshold))
        self.budget_ms = budget_ms or max(self.area.budget_ms, BUDGET_PER_CALL_MS * len(self.area.calls))
        self.calls_expected = len(self.area.calls) * (len(jury.backends) if jury.panel else 1)
        self.calls_answered = 0
        self._attempts: dict[str, dict[str, Attempt]] = {id: {} for id in self.area.ids}
        self._invocations: list[Invocation] = []
        self._observations: list[str] = []

    async def hold(
        self,
        backends: Sequence[Backend],
        progress: Callable[[str], None] = lambda activity: None,
        throttles: Callable[[BackendSpec], Throttle | None] = lambda spec: None,
    ) -> Verdict:
        """`backends` are the jury's, in order. They are closed afterwards."""
        async with AsyncExitStack() as stack:
            for backend in backends:
                stack.push_async_callback(backend.close)
            for backend in backends:
                await backend.prepare(progress)
            seats = [
                _Seat(spec, backend, throttles(spec), self)
                for spec, backend in zip(self.jury.backends, backends, strict=True)
            ]
            elapsed_ms = await (self._ask_panel(seats) if self.jury.panel else self._ask_in_turn(seats))
        is_replay = any(seat.is_replay for seat in seats)
        is_synthetic = any(spec.is_synthetic for spec in self.jury.backends)
        return Verdict(
            members=[self._member(requirement) for requirement in self.area.settings.roster],
            invocations=self._invocations,
            observations=self._observations,
            not_judged=self._not_judged,
            thresholds=self.area.settings.thresholds,
            jury=self.jury,
            mode=self.area.settings.mode,
            stand_in="replayed" if is_replay else "synthetic" if is_synthetic else None,
            elapsed_ms=None if is_replay else elapsed_ms,
        )

    async def _ask_panel(self, seats: list["_Seat"]) -> float:
        return max(await asyncio.gather(*(self._ask(seat, self.area) for seat in seats)))

    async def _ask_in_turn(self, seats: list["_Seat"]) -> float:
        area, elapsed_ms = self.area, 0.0
        for seat in seats:
            self.calls_expected = self.calls_answered + len(area.calls)
            elapsed_ms += await self._ask(seat, area)
            statuses = {asked: self._attempts[asked.id][seat.spec.name].judgment.status for asked in area.asked}
            area = Requirements(area.definition)
            area.asked = [
                asked for asked, status in statuses.items() if status not in (Status.PASS, Status.FAIL)
            ]
            if not area.asked:
                break
        return elapsed_ms

    async def _ask(self, seat: "_Seat", area: Requirements) -> float:
        decision = await decide(
            area,
            seat,
            self.evidence,
            budget_ms=self.budget_ms,
            retries=seat.backend.default_retries,
            throttle=seat.throttle,
        )
        readings = area.readings(decision.replies)
        for name, requirements in area.calls.items():
            ids = []
            if reply := decision.replies.get(name):
                ids = [f"{seat.spec.name}/{name}"]
                self._invocations.append(seat.invocation(ids[0], reply))
                self._observations += observations(reply)
            for requirement in requirements:
                reading = readings[requirement.id]
                judgment = msgspec.structs.replace(reading.judgment, invocation_ids=ids)
                attempt = Attempt(seat.spec.name, judgment, reading.refused)
                self._attempts[requirement.id][seat.spec.name] = attempt
        return decision.elapsed_ms or 0

    def _member(self, requirement: Requirement) -> Member:
        by_backend = self._attempts[requirement.id]
        attempts = [by_backend[spec.name] for spec in self.jury.backends if spec.name in by_backend]
        opinions = [attempt.judgment for attempt in attempts]
        judgment = vote(self.jury.panel, opinions) if self.jury.panel else adopt(opinions)
        return Member(requirement, judgment, attempts)


class _Seat(Backend):
    """A backend on the jury. Its answers are counted, and a crash of its own spoils only that call."""

    def __init__(
        self, spec: BackendSpec, backend: Backend, throttle: Throttle | None, hearing: Hearing
    ) -> None:
        self.spec, self.backend, self.hearing = spec, backend, hearing
        self.is_replay = isinstance(backend, Replay)
        self.throttle = None if self.is_replay else throttle

    def encode(self, request: Request) -> bytes:
        return self.backend.encode(request)

    async def ask(self, request: Request, body: bytes) -> Reply:
        try:
            reply = await self.backend.ask(request, body)
        except Exception as error:
            reply = Reply(failure=Failure("CRASHED", f"{type(error).__name__}: {error}"))
        if not (reply.failure and reply.failure.retryable):
            self.hearing.calls_answered += 1
        return reply

    def invocation(self, id: str, reply: Reply) -> Invocation:
        usage = reply.usage
        return Invocation(
            id=id,
            backend=self.spec.name,
            model=reply.model,
            request_sha256=reply.request_sha256,
            answers=reply.answers,
            text=reply.text,
            raw=reply.raw,
            failure=reply.failure,
            workflow=reply.workflow,
            tries=reply.attempts,
            elapsed_ms=None if self.is_replay else reply.elapsed_ms,
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            cost_usd=self.spec.cost_usd(*msgspec.structs.astuple(usage)) if usage else None,
        )
