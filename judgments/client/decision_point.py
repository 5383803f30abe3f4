"""What all purposes share: ask under the policy and the budget, never fail the caller, and record it."""

import asyncio
import concurrent.futures
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from enum import Enum
from time import perf_counter
from typing import Any, ClassVar, Unpack

import msgspec

from judgments.client.connections import Connection, Connections, Route
from judgments.client.inputs import as_plain_json
from judgments.client.judgment import Judgment, probability_of
from judgments.client.link import Link, Process
from judgments.client.options import Options, configured_policy
from judgments.client.outbox import log
from judgments.client.policy import Policy
from judgments.client.tasks import Cancelled, Task, current_task, new_id
from judgments.client.watch import PolicyWatch
from judgments.core.cases import Case
from judgments.core.decide import decide
from judgments.core.decisions import Decision, Mode, Status
from judgments.core.errors import InputError, require, shaped
from judgments.core.items import Item, ItemStatus
from judgments.core.sizes import MAX_NAME_CHARACTERS
from judgments.core.telemetry import (
    DEFAULT_BUDGET_MS,
    MAX_INPUT_BYTES,
    WHOLE,
    DecisionKind,
    Execution,
    Name,
    Part,
    Receipt,
    Record,
)

# How far past the budget a caller waits for a backend that blocks the loop.
GRACE_S = 0.25

_ENDINGS = (asyncio.CancelledError, concurrent.futures.CancelledError, Cancelled, KeyboardInterrupt, SystemExit)


class DecisionPoint:
    kind: ClassVar[DecisionKind]

    def __init__(self, link: Link, purpose: str, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}.")
        self.purpose: str = shaped(purpose, Name, "purpose")
        self.budget_ms = options.get("budget_ms", DEFAULT_BUDGET_MS)
        require(self.budget_ms > 0, "budget_ms", "A budget must be above 0.")
        self._link, self._options, self._stand_in = link, options, options.get("stand_in")
        self._warnings: set[str] = set()
        self._watch = PolicyWatch(purpose, configured_policy(options), link.url)
        self._options = options = self._watch.with_weights(options)
        if "policy" in options:
            self._watch.adopt(options["policy"])
        is_mode_stated = "mode" in options or "policy" in options
        self._watch.start_from_disk(needs_policy=self.kind == "guard" and not is_mode_stated)
        if http := link.process.http:
            link.submit(self._watch.refresh(http)).result()
        self._connections = Connections(options, self.policy)
        for given in self._connections.given:
            if given.spec and given.spec.is_synthetic:
                self._stand_in = "synthetic"
            given.open(link.process).result()
        link.start(self._start)

    @property
    def policy(self) -> Policy:
        return self._watch.current

    def judge(self, input: Any, *, baseline: str | None = None) -> Judgment:
        """Only cancellation is raised; every other failure is a judgment whose status is ERROR."""
        judgment, routes = self._begin(baseline)
        if self._is_to_ask(judgment):
            with self._recording(judgment), self._asking(judgment, routes, input) as request:
                self._read(judgment, request.result(self.budget_ms / 1000 + GRACE_S))
        return judgment

    async def ajudge(self, input: Any, *, baseline: str | None = None) -> Judgment:
        judgment, routes = self._begin(baseline)
        if self._is_to_ask(judgment):
            with self._recording(judgment), self._asking(judgment, routes, input) as request:
                async with asyncio.timeout(self.budget_ms / 1000 + GRACE_S):
                    self._read(judgment, await asyncio.wrap_future(request))
        return judgment

    @classmethod
    def read(cls, judgment: Judgment, decision: Decision) -> str | None:
        """Fills the judgment in, and says why if it is held back. A challenger's answers are read so too."""
        judgment.decision = decision
        items = judgment.policy.area.items(Case(judgment.input), decision.replies)
        judgment.items = [item for item in items if cls._counts(judgment.policy, item)]
        if failure := decision.failure:
            _fail(judgment, failure.reason, failure.detail)
        elif not decision.replies:
            judgment.reason = "NOTHING_TO_DECIDE"
        elif not judgment.items:
            _fail(judgment, "UNSUITABLE_DEFINITION", "The definition asks nothing that this purpose can use.")
        else:
            cls._conclude(judgment)
        if (doubt := _doubt(judgment)) is None:
            return _missing_score(judgment)
        judgment.is_held_back = True
        if judgment.status != Status.ERROR:
            judgment.status, (judgment.reason, judgment.detail) = Status.INCONCLUSIVE, doubt
        return doubt[1]

    @classmethod
    def _counts(cls, policy: Policy, item: Item) -> bool:
        """Whether the item is part of what this purpose decides."""
        return item.status != ItemStatus.SKIPPED and policy.rule.kinds[item.kind] in policy.area.headline

    @classmethod
    def _conclude(cls, judgment: Judgment) -> None:
        """Set status, reason and recommendation from answers that all arrived."""
        labels = judgment.labels
        decided = {key: label for key, label in labels.items() if label is not None}
        if len(decided) < len(labels):
            judgment.status, judgment.reason = Status.INCONCLUSIVE, "ABSTAINED"
        elif any(judgment.policy.rule.automated(item) is None for item in judgment.items):
            judgment.status, judgment.reason = Status.INCONCLUSIVE, "HAND_OFF"
        else:
            judgment.status, judgment.reason = Status.DECIDED, "DECIDED"
        judgment.recommendation = next(iter(labels.values())) if len(labels) == 1 else decided or None

    @classmethod
    def parts(cls, judgment: Judgment) -> list[Part]:
        """A decision is followed whole or not at all."""
        rule, parts = judgment.policy.rule, []
        for item in judgment.items:
            key = item.key if len(judgment.items) > 1 or cls.kind == "selection" else WHOLE
            part = Part(key, rule.label(item), probability_of([item]), "undecided")
            if judgment.status == Status.DECIDED:
                part.state = "decided"
            elif judgment.reason == "HAND_OFF" and rule.automated(item) is None:
                part.state = "hand_off"
            parts.append(part)
        return parts

    def _baseline(self, judgment: Judgment) -> str | dict[str, str] | None:
        return judgment.baseline

    def _send_receipt(
        self, judgment: Judgment, execution: Execution, call_id: str | None, done: str | list[str] | None = None
    ) -> None:
        run_id, at = judgment.task.id, datetime.now(UTC)
        self._link.report(Receipt(self.purpose, execution, judgment.id, run_id, call_id, new_id(), at, done))

    def _start(self, process: Process) -> None:
        """A forked process goes on under its parent's policy, and waits for nothing here."""
        for route in self._connections.routes(self.policy, process):
            route.connection.open(process)
        if process.http:
            process.keep_running(self._watch.keep_refreshing(process.http, self._link.refresh_s))

    def _begin(self, baseline: object) -> tuple[Judgment, list[Route]]:
        task = current_task.get() or Task()
        task.raise_if_cancelled()
        routes = self._connections.routes(self.policy, self._link.process)
        baseline = None if baseline is None else as_option(baseline)
        return Judgment(routes[0].policy, task, baseline=baseline), routes

    def _is_to_ask(self, judgment: Judgment) -> bool:
        if judgment.policy.is_unknown:
            _fail(judgment, "NO_POLICY", "Evalsite has not answered, and no copy of the policy is on disk.")
            self._link.report(self._record(judgment))
            return False
        return judgment.mode != Mode.OFF

    @contextmanager
    def _asking(
        self, judgment: Judgment, routes: list[Route], input: Any
    ) -> Iterator[concurrent.futures.Future[Decision]]:
        judgment.input = as_plain_json(input)
        request = self._link.submit(self._decide(judgment, routes))
        with judgment.task.waiting_for(request):
            yield request

    async def _decide(self, judgment: Judgment, routes: list[Route]) -> Decision:
        """Takes the first route that gives an answer under the policy that was signed for the model."""
        process, decision = self._link.process, Decision()
        signed_models = [route.policy.served_model for route in routes]
        asked: dict[Connection, tuple[Policy, Decision]] = {}
        for route in routes:
            route.connection.open(process)
        for policy, connection in routes:
            asked_under, earlier = asked.get(connection, (policy, None))
            if earlier and (earlier.failure or not policy.covers(earlier)):
                continue
            if asked and (policy.signed_version or not (earlier or connection.is_usable(process))):
                continue
            if earlier and asked_under.area.definition == policy.area.definition:
                judgment.policy = policy
                return earlier
            if asked and self._left_ms(judgment) <= 0:
                break
            judgment.policy = policy
            decision = await self._ask(judgment, connection)
            if connection.has_served(decision, signed_models) and policy.covers(decision):
                break
            asked[connection] = policy, decision
        return decision

    async def _ask(self, judgment: Judgment, connection: Connection) -> Decision:
        backend = await connection.ready(self._link.process, self.budget_ms / 1000)
        area, retries = judgment.policy.area, self._options.get("retries")
        return await decide(area, backend, judgment.input, budget_ms=self._left_ms(judgment), retries=retries)

    def _left_ms(self, judgment: Judgment) -> float:
        return self.budget_ms - (perf_counter() - judgment.started) * 1000

    def _read(self, judgment: Judgment, decision: Decision) -> None:
        if (doubt := self.read(judgment, decision)) and doubt not in self._warnings:
            self._warnings.add(doubt)
            log.warning("%s treats its answers as undecided. %s", self.purpose, doubt)

    @contextmanager
    def _recording(self, judgment: Judgment) -> Iterator[None]:
        try:
            yield
        except _ENDINGS as ending:
            judgment.status, judgment.reason = Status.CANCELLED, "CANCELLED"
            if _is_interruption(ending):
                raise
            judgment.task.raise_if_cancelled()
            _fail(judgment, "CLIENT_ERROR", "The client was closed before the answer came.")
        except TimeoutError:
            _fail(judgment, "TIMEOUT", "No answer came within the decision's budget.")
        except InputError as error:
            _fail(judgment, "INVALID_INPUT", str(error))
            log.warning("%s cannot judge this input: %s", self.purpose, error)
        except Exception as error:
            _fail(judgment, "CLIENT_ERROR", repr(error))
            log.exception("%s could not be judged.", self.purpose)
        finally:
            judgment.elapsed_ms = (perf_counter() - judgment.started) * 1000
            self._link.report(self._record(judgment))

    def _record(self, judgment: Judgment) -> Record:
        model, usage = judgment.decision.model, judgment.decision.usage
        return Record(
            purpose=self.purpose,
            version=judgment.policy.version,
            mode=judgment.mode,
            status=judgment.status,
            reason=judgment.reason,
            elapsed_ms=judgment.elapsed_ms,
            id=judgment.id,
            at=datetime.now(UTC) - timedelta(milliseconds=judgment.elapsed_ms),
            run_id=judgment.task.id,
            scenario=judgment.task.scenario,
            model=model,
            recommendation=judgment.recommendation,
            probability=judgment.probability,
            input=_what_was_judged(judgment) if self._options.get("send_inputs", True) else None,
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            budget_ms=self.budget_ms,
            stand_in=self._stand_in,
            kind=self.kind,
            parts=self.parts(judgment),
            baseline=self._baseline(judgment),
        )


def as_option(option: object) -> str:
    """An application may pass its own objects as options. They must not cost it the record."""
    name = option.value if isinstance(option, Enum) else option
    return str(name).encode(errors="replace").decode()[:MAX_NAME_CHARACTERS]


def _doubt(judgment: Judgment) -> tuple[str, str] | None:
    """Why the policy's evidence does not cover these answers, as a reason and in words."""
    policy = judgment.policy
    if policy.is_halted:
        return "LIMIT_BROKEN", "A limit is broken, so Evalsite sends everything to the fallback."
    if judgment.is_from_another_model:
        models = judgment.decision.model, policy.served_model
        return "OTHER_MODEL", "The backend answers as {!r}, and the policy was made for {!r}.".format(*models)
    if policy.signed_version:
        versions = policy.version, policy.signed_version
        return "OTHER_VERSION", "Its settings make version {!r}, and {!r} was signed off.".format(*versions)
    return None


def _missing_score(judgment: Judgment) -> str | None:
    """The rule has already held such an answer back, and a denial that has a score stands. This says why."""
    if not any(map(judgment.policy.rule.lacks_score, judgment.items)):
        return None
    detail = "The policy has a threshold, and the backend gave no probability to hold against it."
    if judgment.status == Status.INCONCLUSIVE:
        judgment.reason, judgment.detail = "NO_SCORE", detail
    return detail


def _what_was_judged(judgment: Judgment) -> Any:
    """None if the backend was shown nothing, or if it is too large to send."""
    was_asked = judgment.decision.replies or judgment.status in (Status.ERROR, Status.CANCELLED)
    if judgment.input is None or not was_asked:
        return None
    try:
        judged = judgment.policy.area.judged(judgment.input)
    except InputError:
        return None
    return judged if len(msgspec.json.encode(judged)) <= MAX_INPUT_BYTES else None


def _fail(judgment: Judgment, reason: str, detail: str) -> None:
    judgment.status, judgment.reason, judgment.detail = Status.ERROR, reason, detail


def _is_interruption(ending: BaseException) -> bool:
    """Ctrl-C and asyncio's own cancellation must go on as what they are."""
    if isinstance(ending, asyncio.CancelledError):
        waiter = asyncio.current_task()
        return waiter is not None and waiter.cancelling() > 0
    return isinstance(ending, KeyboardInterrupt | SystemExit)
