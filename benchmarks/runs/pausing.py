"""Keeping faults of the set-up out of a model's figures: pause, find out whose fault it is, go on or stop."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from itertools import cycle
from time import monotonic
from typing import Any

from django.utils import timezone

from benchmarks.runs.ledger import Job
from benchmarks.runs.models import Pause, RunBackend
from benchmarks.runs.streaks import Suspect, Suspects
from judgments.core.decisions import Decision, Failure, Trouble

# How long a throttle or an outage is waited out.
PATIENCE_S = 180
FIRST_WAIT_S, LONGEST_WAIT_S = 1.0, 15
# Other cases that are tried before a streak is blamed on the set-up.
PROBES = 3
LONGEST_STREAK = 200
# The gap between starts after a throttle, and what is left of it after each answer.
FIRST_GAP_S, LONGEST_GAP_S, GAP_KEPT = 0.01, 10, 0.97


class Pace:
    def __init__(self) -> None:
        self.gap_s = self._next_start = 0.0

    def slow_down(self, waited_s: float) -> None:
        self.gap_s = min(max(2 * self.gap_s, FIRST_GAP_S), waited_s, LONGEST_GAP_S)

    def speed_up(self) -> None:
        self.gap_s = self.gap_s * GAP_KEPT if self.gap_s > FIRST_GAP_S / 10 else 0

    async def wait(self) -> None:
        start = max(self._next_start, monotonic())
        self._next_start = start + self.gap_s
        await asyncio.sleep(start - monotonic())


class Watch:
    """Sees every decision of one backend before it is stored. A timeout is always the model's."""

    def __init__(
        self,
        backend: RunBackend,
        slots: int,
        *,
        ask: Callable[[Job], Awaitable[Decision]],
        probe: Callable[[Any], Awaitable[Decision]],
        finish: Callable[[Job, Decision], None],
        stop: Callable[[str], None],
    ) -> None:
        self._backend, self._ask, self._probe, self._finish, self._stop = backend, ask, probe, finish, stop
        # Inputs from all over the dataset, to probe with.
        self.samples: list[Any] = []
        # Jobs whose failure was set aside. They come before any other.
        self.again: deque[Job] = deque()
        self.pause: Pause | None = None
        self.ended_pauses: list[Pause] = []
        self._suspects, self._pace = Suspects(slots), Pace()
        self._is_going, self._is_idle = asyncio.Event(), asyncio.Event()
        self._is_going.set()
        self._turns = self._in_flight = 0
        self._last_answered: Job | None = None
        self._made_again: set[Job] = set()
        self._has_stopped = False

    async def wait_for_turn(self) -> None:
        while await self._is_going.wait():
            if self._pace.gap_s:
                await self._pace.wait()
            if self._is_going.is_set():
                return

    async def decide(self, job: Job) -> None:
        if failure := await self._attempt(job):
            await self._pause_for(failure)

    async def check_the_last(self) -> None:
        """With too few cases for a streak, it is enough that they all failed alike."""
        suspects = list(self._suspects.by_turn.values())
        if not self._last_answered and len(suspects) > 1 and len({each.likeness for each in suspects}) == 1:
            await self._pause_for(suspects[0].failure)
            while self.again and not self._has_stopped:
                await self.decide(self.again.popleft())

    def wind_up(self) -> None:
        """No more calls are coming."""
        suspects = self._suspects.take_all()
        if self.pause:
            self.pause.made_again += len(suspects)
            self._end_pause(Pause.Outcome.STOPPED)
        else:
            self._keep(suspects)

    async def _attempt(self, job: Job) -> Failure | None:
        """Returns a failure that calls for a pause, unless there is one already."""
        turn = self._turns = self._turns + 1
        self._in_flight += 1
        try:
            decision = await self._ask(job)
        finally:
            self._in_flight -= 1
            if not self._in_flight:
                self._is_idle.set()
        if (failure := decision.failure) is None:
            self._answered(job, decision, turn)
        elif failure.reason == "TIMEOUT":
            self._finish(job, decision)
        elif failure.stops_backend:
            self._give_up(failure).made_again += 1
        elif failure.trouble == Trouble.THROTTLE:
            is_new = self.pause is None
            self._begin_pause(failure).made_again += 1
            self.again.append(job)
            return failure if is_new else None
        elif self._suspects.add(turn, Suspect(job, decision, failure, self._turns)) and not self.pause:
            return failure
        return None

    def _answered(self, job: Job, decision: Decision, turn: int) -> None:
        self._finish(job, decision)
        if decision.replies:
            self._last_answered = job
            if self._suspects.by_turn and not self.pause:
                self._keep(self._suspects.cleared_by(turn))
            if self._pace.gap_s:
                self._pace.speed_up()

    async def _pause_for(self, failure: Failure) -> None:
        pause = self._begin_pause(failure)
        if failure.trouble == Trouble.THROTTLE:
            outcome = await self._wait_out_throttle(failure)
        else:
            outcome = await self._find_the_cause(pause, failure)
        if not self._has_stopped:
            self._end_pause(outcome)

    async def _wait_out_throttle(self, failure: Failure) -> Pause.Outcome:
        """A throttle says nothing about a case, so the call that met it is also the probe."""
        waits = _Waits()
        while await waits.another(failure) and not self._has_stopped:
            await self._drain()
            waiting = len(self.again)
            await self._attempt(self.again.popleft())
            if len(self.again) < waiting:
                self._pace.slow_down(waits.total_s)
                return Pause.Outcome.WENT_ON
        self._give_up(failure, "The server's rate limit did not pass. Set a lower one on the backend.")
        return Pause.Outcome.STOPPED

    async def _find_the_cause(self, pause: Pause, failure: Failure) -> Pause.Outcome:
        """Asks about other cases, first one that was answered before. Their answers are not kept."""
        await self._drain()
        answered = [self._last_answered.case.input] if self._last_answered else []
        inputs, waits = cycle([*answered, *self.samples]), _Waits()
        while not self._has_stopped:
            probed = await self._probe(next(inputs))
            pause.probes += 1
            if (latest := probed.failure) is None and probed.replies:
                return self._sort_out(pause, was_down=waits.total_s > 0)
            if latest and latest.stops_backend:
                self._give_up(latest)
            elif failure.trouble or (latest and latest.trouble):
                if not await waits.another(latest or failure):
                    self._give_up(failure, "The server did not come back.")
            elif pause.probes >= PROBES:
                self._give_up(failure, "Its calls fail alike, one after another, and so do other cases.")
        return Pause.Outcome.STOPPED

    def _sort_out(self, pause: Pause, *, was_down: bool) -> Pause.Outcome:
        """The backend answers. An outage may have just ended, so its cases get one more call."""
        for suspect in self._suspects.take_all():
            if suspect.failure.trouble and (was_down or suspect.job not in self._made_again):
                self._made_again.add(suspect.job)
                self.again.append(suspect.job)
                pause.made_again += 1
            else:
                self._keep([suspect])
        if pause.made_again:
            return Pause.Outcome.WENT_ON
        # A model that fails often is probed less and less.
        self._suspects.streak = min(2 * self._suspects.streak, LONGEST_STREAK)
        return Pause.Outcome.FAILURES_KEPT

    async def _drain(self) -> None:
        if self._in_flight:
            self._is_idle.clear()
            await self._is_idle.wait()

    def _keep(self, suspects: list[Suspect]) -> None:
        for suspect in suspects:
            self._finish(suspect.job, suspect.decision)

    def _begin_pause(self, failure: Failure) -> Pause:
        self._is_going.clear()
        if self.pause is None:
            detail = failure.detail.replace("\0", "")
            self.pause = Pause(backend=self._backend, reason=failure.reason, detail=detail)
        return self.pause

    def _end_pause(self, outcome: Pause.Outcome) -> None:
        if pause := self.pause:
            pause.outcome, pause.seconds = outcome, (timezone.now() - pause.started_at).total_seconds()
            self.ended_pauses.append(pause)
        self.pause = None
        self._is_going.set()

    def _give_up(self, failure: Failure, explanation: str = "") -> Pause:
        """The pause lasts until `wind_up`, so that it counts the calls that are still in flight."""
        pause = self._begin_pause(failure)
        if not self._has_stopped:
            self._has_stopped = True
            self._stop(f"{explanation} {failure.reason}: {failure.detail}".strip())
        # Those who wait for their turn must learn that there is none.
        self._is_going.set()
        return pause


class _Waits:
    def __init__(self) -> None:
        self.total_s, self._next_s, self._deadline = 0.0, FIRST_WAIT_S, monotonic() + PATIENCE_S

    async def another(self, failure: Failure) -> bool:
        """Waits as long as the server asks, and longer each further time. False once patience is spent."""
        asked_s = failure.retry_after_s
        wait_s = self._next_s if not asked_s else max(asked_s, min(self.total_s, LONGEST_WAIT_S))
        if monotonic() + wait_s > self._deadline:
            return False
        await asyncio.sleep(wait_s)
        self.total_s, self._next_s = self.total_s + wait_s, min(2 * self._next_s, LONGEST_WAIT_S)
        return True
