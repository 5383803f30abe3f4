"""The one way to a decision, in a benchmark and in production."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import Any

from judgments.core.areas.base import Area
from judgments.core.backends.base import Backend
from judgments.core.decisions import Decision, Failure, Reply, Request

# Waits until one more request may be sent.
Throttle = Callable[[], Awaitable[None]]

FIRST_BACKOFF_S, LONGEST_BACKOFF_S = 0.5, 5.0


async def decide(
    area: Area,
    backend: Backend,
    input: Any,
    *,
    budget_ms: float,
    retries: int | None = None,
    throttle: Throttle | None = None,
    held: dict[str, Reply] | None = None,
) -> Decision:
    """Ask all that the area wants to know about one input, under one budget for every request and retry.

    It is given the input alone, so gold cannot reach a backend. Time spent in our own throttle is
    neither the backend's latency nor taken from its budget. A reply that is `held` under its request's hash
    is taken out and used, with the time that it once took, in place of a call.
    """
    replies: dict[str, Reply] = {}
    spent_ms = 0.0
    retries = backend.default_retries if retries is None else retries
    while requests := area.next_requests(input, replies):
        for name, request in requests.items():
            if held and (reply := held.pop(request.sha256, None)):
                replies[name] = reply
                spent_ms += reply.elapsed_ms or 0
                continue
            if throttle:
                await throttle()
            asking = _Asking(backend, request, (budget_ms - spent_ms) / 1000, retries, throttle)
            reply = replies[name] = await asking.settle()
            spent_ms += reply.elapsed_ms or 0
            if asking.is_out_of_time or (reply.failure and reply.failure.stops_backend):
                return Decision(replies, spent_ms)
    is_timed = replies and all(reply.elapsed_ms is not None for reply in replies.values())
    return Decision(replies, spent_ms if is_timed else None)


class _Asking:
    """One request with its retries."""

    def __init__(
        self, backend: Backend, request: Request, seconds: float, retries: int, throttle: Throttle | None
    ) -> None:
        self.backend, self.request, self.retries, self.throttle = backend, request, retries, throttle
        self.body = backend.encode(request)
        self.attempts = 0
        self.is_out_of_time = False
        self.started = perf_counter()
        self.deadline = self.started + seconds

    async def settle(self) -> Reply:
        try:
            async with asyncio.timeout(self.deadline - perf_counter()):
                reply = await self._attempt()
                while (wait_s := self._wait_before_retry(reply.failure)) is not None:
                    await asyncio.sleep(wait_s)
                    reply = await self._attempt()
        except TimeoutError:
            self.is_out_of_time = True
            reply = Reply(failure=Failure("TIMEOUT", "No answer came within the decision's budget."))
        if reply.ahead_ms is not None:
            reply.elapsed_ms = reply.ahead_ms + (perf_counter() - self.started) * 1000
        reply.attempts = self.attempts
        reply.sent = reply.sent or self.body.decode()
        reply.request_sha256 = self.request.sha256
        return reply

    async def _attempt(self) -> Reply:
        if self.attempts and self.throttle:
            await self.throttle()
        self.attempts += 1
        return await self.backend.ask(self.request, self.body)

    def _wait_before_retry(self, failure: Failure | None) -> float | None:
        """None if there is to be no retry."""
        if failure is None or not failure.retryable or self.attempts > self.retries:
            return None
        wait_s = _backoff_s(self.attempts) if failure.retry_after_s is None else failure.retry_after_s
        return wait_s if perf_counter() + wait_s < self.deadline else None


def _backoff_s(attempts: int) -> float:
    doubled = FIRST_BACKOFF_S * 2.0 ** min(attempts - 1, 10)
    return min(doubled, LONGEST_BACKOFF_S) * random.uniform(0.75, 1)
