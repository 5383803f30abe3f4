"""The stand-in, keeping a list of the cases that it was asked about."""

import asyncio
import time
from contextlib import contextmanager
from typing import NamedTuple

from tests.install import wait_for
from tests.stand_in import StandIn


class Call(NamedTuple):
    case: int
    at: float


def case_of(body):
    return int(body["state"].removeprefix("case "))


class CountingBackend(StandIn):
    def __init__(self):
        super().__init__(record=False)
        self.reset(delay_ms=0)

    def reset(self, delay_ms):
        self.calls, self.delay_ms, self.is_holding, self.held = [], delay_ms, False, set()
        self.fault = lambda body: None
        self.most_in_flight = 0

    def wait_for_calls(self, more):
        wanted = len(self.calls) + more
        wait_for(lambda: len(self.calls) >= wanted)

    def wait_for_silence(self):
        """Until a whole second passes without a call."""
        wait_for(lambda: not self.calls or time.monotonic() - self.calls[-1].at > 1)

    @contextmanager
    def holding(self):
        """New calls wait, so that a run cannot end while a slow machine starts a process."""
        self.is_holding = True
        try:
            yield
        finally:
            self.is_holding = False

    async def _handle(self, request):
        held = self.held
        held.add(id(request))
        try:
            while self.is_holding:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        finally:
            held.discard(id(request))
        return await super()._handle(request)

    def _next_fault(self, request, body):
        self.calls.append(Call(case_of(body), time.monotonic()))
        return super()._next_fault(request, body)
