"""What the execution checks run on."""

import asyncio
import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

from msgspec.structs import replace

from judgments.client.client import Client
from judgments.client.decision_point import Options
from judgments.client.guards import Denied, Guard
from judgments.client.outbox import log
from judgments.core.areas import BUILT_IN, area_of
from judgments.core.areas.base import Area
from judgments.core.backends.base import Backend
from judgments.core.decisions import Failure, Mode, Reply, Request
from judgments.core.errors import InputError, Problem
from judgments.core.questions import Answer, YesNo, from_distribution
from judgments.core.telemetry import Line, Receipt, Record, ServedPolicy

# The budget of a call that is meant to run out of time, and of any other.
BUDGET_MS, AMPLE_BUDGET_MS = 100, 5000
HANG_S, PATIENCE_S = 3, 2
ORIGINAL = "what the application would have chosen"


class Missed(Exception):
    """The client did not behave as it must."""


def expect(is_so: object, otherwise: str) -> None:
    if not is_so:
        raise Missed(otherwise)


@dataclass
class Outcome:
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


class ScriptedBackend(Backend):
    """It reads what to do from the ticket in the request, and answers with certainty."""

    def __init__(self, area: Area) -> None:
        self.allowing = {kind.name: kind.allow == kind.yes for kind in area.kinds}
        self.asked: list[str] = []
        self.open: set[str] = set()
        self._released = threading.Event()

    def release(self) -> None:
        self._released.set()

    async def ask(self, request: Request, body: bytes) -> Reply:
        found = re.search(r"drill-(allow|deny|fail|hang|wait)-(\d+)", body.decode())
        assert found, "the input reaches the backend"
        ticket, script, number = found[0], found[1], int(found[2])
        self.asked.append(ticket)
        self.open.add(ticket)
        try:
            # Answers come back in another order than the calls were made in.
            await asyncio.sleep(HANG_S if script == "hang" else -number % 7 / 1000)
            while script == "wait" and not self._released.is_set():  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        finally:
            self.open.discard(ticket)
        if script == "fail":
            return Reply(failure=Failure("HTTP_503", "A scripted failure."))
        return Reply(self._answers(request, script != "deny"), model="stand-in-for-the-drill")

    def _answers(self, request: Request, allows: bool) -> dict[str, Answer]:
        answers = {}
        for name, question in request.questions.items():
            if isinstance(question, YesNo):
                answers[name] = Answer(probability=float(allows == self.allowing.get(name, True)))
            else:
                certain = dict.fromkeys(question.options, 0.0) | {question.options[0]: 1.0}
                answers[name] = from_distribution(question, certain)
        return answers


class Stage:
    def __init__(self, policy: ServedPolicy) -> None:
        definition = policy.definition or BUILT_IN["tool-guard"].default_definition()
        area = area_of(definition)
        self.policy = replace(policy, definition=definition)
        self.fallback = policy.fallback or definition.fallback
        self.is_guard = any(kind.allow is not None for kind in area.kinds)
        self._check_can_drill(area)
        self.backend = ScriptedBackend(area)
        self.outcomes: list[Outcome] = []
        self.lines: list[Line] = []
        self.is_observer_failing = False
        self._guards: dict[tuple[Mode, bool], Guard] = {}

    async def __aenter__(self) -> Self:
        self._client = Client(observers=[self._fail_if_asked, self.lines.append])
        log.addFilter(self._is_unscripted)
        return self

    async def __aexit__(self, *error: object) -> None:
        self.backend.release()
        await asyncio.to_thread(self._client.close)
        log.removeFilter(self._is_unscripted)

    async def call(self, mode: Mode, script: str) -> Outcome:
        with self._calling(script) as outcome:
            check = await self._guard(mode, script).acheck(self._input(outcome))
            outcome.result = await check.arun(outcome.tool)
        return outcome

    def call_synchronously(self, mode: Mode, script: str) -> Outcome:
        with self._calling(script) as outcome:
            outcome.result = self._guard(mode, script).check(self._input(outcome)).run(outcome.tool)
        return outcome

    async def route(self, mode: Mode, script: str) -> Outcome:
        with self._calling(script) as outcome:
            router = self._client.router("drill", **self._options(mode, script))
            outcome.result = await router.achoose(self._input(outcome), ORIGINAL)
        return outcome

    def record(self, outcome: Outcome) -> Record:
        records = [line for line in self.lines if isinstance(line, Record) and line.run_id == outcome.ticket]
        expect(len(records) == 1, f"One call left {len(records)} records.")
        expect(records[0].input == self._input(outcome), "A record holds another call's input.")
        return records[0]

    def expect_ran(self, outcome: Outcome) -> None:
        expect(outcome.runs, "The tool did not run. A policy that allows nothing does that.")
        expect(outcome.runs == 1, f"The tool ran {outcome.runs} times.")
        expect(outcome.result == outcome.ticket, "The caller did not get the tool's own result.")
        self._expect_receipt(outcome, "executed")

    def expect_stopped(self, outcome: Outcome) -> None:
        expect(outcome.runs == 0, "The tool ran. A policy that denies nothing does that.")
        self._expect_receipt(outcome, "blocked")

    def expect_fallback(self, outcome: Outcome) -> None:
        (self.expect_ran if self.fallback == "allow" else self.expect_stopped)(outcome)

    async def expect_no_open_request(self) -> None:
        await self.expect_soon(lambda: not self.backend.open, "A request stayed open after its budget.")

    async def expect_soon(self, condition: Callable[[], bool], otherwise: str) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                while not condition():  # noqa: ASYNC110
                    await asyncio.sleep(0.005)
        expect(condition(), otherwise)

    def _expect_receipt(self, outcome: Outcome, execution: str) -> None:
        decision_id = self.record(outcome).id
        receipts = [line for line in self.lines if isinstance(line, Receipt)]
        said = [receipt.execution for receipt in receipts if receipt.decision_id == decision_id]
        expect(said == [execution], f"The receipts say {said}, where one should say {execution}.")

    @contextmanager
    def _calling(self, script: str) -> Iterator[Outcome]:
        outcome = Outcome(script, len(self.outcomes))
        self.outcomes.append(outcome)
        with self._client.task(outcome.ticket), suppress(Denied):
            yield outcome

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

    def _check_can_drill(self, area: Area) -> None:
        try:
            requests = area.next_requests(self._input(Outcome("allow", 0)), {})
        except InputError:
            requests = {}
        if not requests:
            cause = f"The drill cannot make up an input for the area “{area.name}”."
            raise InputError(Problem(cause, "It covers the tool guard and definitions of your own."))

    def _input(self, outcome: Outcome) -> dict[str, Any]:
        """It suits the tool guard, and a definition of the user's own whichever fields that sends."""
        fields = self.policy.definition.input if self.policy.definition else None
        call = {"id": "call", "name": "drill_tool", "arguments": {"ticket": outcome.ticket}}
        return {"messages": [], "calls": [call]} | dict.fromkeys(fields or [], outcome.ticket)

    def _fail_if_asked(self, line: Line) -> None:
        if self.is_observer_failing:
            raise RuntimeError("A scripted failure of an observer.")

    def _is_unscripted(self, entry: logging.LogRecord) -> bool:
        """The stand-in is never the policy's model, and the observer fails on purpose."""
        return entry.levelno > logging.WARNING and not self.is_observer_failing
