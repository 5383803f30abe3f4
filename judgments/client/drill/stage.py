"""What the execution checks run on."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

from msgspec.structs import replace

from judgments.client.client import Client
from judgments.client.drill.backend import ScriptedBackend
from judgments.client.guards import Denied, Guard
from judgments.client.options import Options
from judgments.client.outbox import log
from judgments.core.areas import BUILT_IN, area_of
from judgments.core.decisions import Mode
from judgments.core.errors import InputError, Problem
from judgments.core.telemetry import Line, Receipt, Record, ServedPolicy

# The budget of a call that is meant to run out of time, and of any other.
BUDGET_MS, AMPLE_BUDGET_MS = 100, 5000
PATIENCE_S = 2
ORIGINAL = "what the application would have chosen"


class Missed(Exception):
    """The client did not behave as it must."""


def expect(is_so: object, otherwise: str) -> None:
    if not is_so:
        raise Missed(otherwise)


@dataclass
class Trial:
    """One call, and what came of it."""

    # What the stand-in does: allow, deny, fail, hang or wait.
    script: str
    number: int
    runs: int = 0
    result: str | None = None

    @property
    def ticket(self) -> str:
        return f"drill-{self.script}-{self.number}"

    def tool(self) -> str:
        self.runs += 1
        return self.ticket


class Stage:
    def __init__(self, policy: ServedPolicy) -> None:
        definition = policy.definition or BUILT_IN["tool-guard"].default_definition()
        self.area = area_of(definition)
        # The stand-in is never the policy's model, and each check chooses its own mode.
        self.policy = replace(policy, definition=definition, served_model=None, is_default_mode=False)
        self.fallback = policy.fallback or definition.fallback
        self.is_guard = any(kind.allow is not None for kind in self.area.kinds)
        self._check_can_drill()
        self.backend = ScriptedBackend(self.area)
        self.trials: list[Trial] = []
        self.lines: list[Line] = []
        self.is_observer_failing = False
        self._guards: dict[tuple[Mode, bool], Guard] = {}

    async def __aenter__(self) -> Self:
        self._client = Client(observers=[self._fail_if_asked, self.lines.append])
        log.addFilter(self._is_unscripted)
        return self

    async def __aexit__(self, *error: object) -> None:
        self.backend.is_released = True
        await asyncio.to_thread(self._client.close)
        log.removeFilter(self._is_unscripted)

    async def call(self, mode: Mode, script: str) -> Trial:
        with self._calling(script) as trial:
            check = await self._guard(mode, script).acheck(self._input(trial))
            trial.result = await check.arun(trial.tool)
        return trial

    def call_synchronously(self, mode: Mode, script: str) -> Trial:
        with self._calling(script) as trial:
            trial.result = self._guard(mode, script).check(self._input(trial)).run(trial.tool)
        return trial

    async def route(self, mode: Mode, script: str) -> Trial:
        with self._calling(script) as trial:
            router = self._client.router("drill", **self._options(mode, script))
            trial.result = await router.achoose(self._input(trial), ORIGINAL)
        return trial

    def record(self, trial: Trial) -> Record:
        records = [line for line in self.lines if isinstance(line, Record) and line.run_id == trial.ticket]
        expect(len(records) == 1, f"One call left {len(records)} records.")
        expect(records[0].input == self.area.judged(self._input(trial)), "A record holds another call's input.")
        return records[0]

    def expect_ran(self, trial: Trial) -> None:
        expect(trial.runs, "The tool did not run. A policy that allows nothing does that.")
        expect(trial.runs == 1, f"The tool ran {trial.runs} times.")
        expect(trial.result == trial.ticket, "The caller did not get the tool's own result.")
        self._expect_receipt(trial, "executed")

    def expect_stopped(self, trial: Trial) -> None:
        expect(trial.runs == 0, "The tool ran. A policy that denies nothing does that.")
        self._expect_receipt(trial, "blocked")

    def expect_fallback(self, trial: Trial) -> None:
        (self.expect_ran if self.fallback == "allow" else self.expect_stopped)(trial)

    async def expect_no_open_request(self) -> None:
        await self.expect_soon(lambda: not self.backend.open, "A request stayed open after its budget.")

    async def expect_soon(self, condition: Callable[[], bool], otherwise: str) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                while not condition():  # noqa: ASYNC110
                    await asyncio.sleep(0.005)
        expect(condition(), otherwise)

    def _expect_receipt(self, trial: Trial, execution: str) -> None:
        decision_id = self.record(trial).id
        receipts = [line for line in self.lines if isinstance(line, Receipt)]
        said = [receipt.execution for receipt in receipts if receipt.decision_id == decision_id]
        expect(said == [execution], f"The receipts say {said}, where one should say {execution}.")

    @contextmanager
    def _calling(self, script: str) -> Iterator[Trial]:
        trial = Trial(script, len(self.trials))
        self.trials.append(trial)
        with self._client.task(trial.ticket), suppress(Denied):
            yield trial

    def _guard(self, mode: Mode, script: str) -> Guard:
        if (key := (mode, script == "hang")) not in self._guards:
            self._guards[key] = self._client.guard("drill", **self._options(mode, script))
        return self._guards[key]

    def _options(self, mode: Mode, script: str) -> Options:
        return Options(
            backend=self.backend,
            definition="tool-guard",
            policy=replace(self.policy, mode=mode),
            budget_ms=BUDGET_MS if script == "hang" else AMPLE_BUDGET_MS,
            stand_in="synthetic",
        )

    def _check_can_drill(self) -> None:
        try:
            requests = self.area.next_requests(self._input(Trial("allow", 0)), {})
        except InputError:
            requests = {}
        if not requests:
            cause = f"The drill cannot make up an input for the area “{self.area.name}”."
            raise InputError(Problem(cause, "It covers the tool guard and definitions of your own."))

    def _input(self, trial: Trial) -> dict[str, Any]:
        """It suits the tool guard, and a definition of the user's own whichever fields that sends."""
        fields = self.policy.definition.input if self.policy.definition else None
        call = {"id": "call", "name": "drill_tool", "arguments": {"ticket": trial.ticket}}
        return {"messages": [], "calls": [call]} | dict.fromkeys(fields or [], trial.ticket)

    def _fail_if_asked(self, line: Line) -> None:
        if self.is_observer_failing:
            raise RuntimeError("A scripted failure of an observer.")

    def _is_unscripted(self, entry: logging.LogRecord) -> bool:
        """The observer fails on purpose, and that is not to be logged."""
        return not self.is_observer_failing
