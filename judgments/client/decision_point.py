"""What all purposes share: ask under the policy and the budget, never fail the caller, and record it."""

import asyncio
import concurrent.futures
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from time import perf_counter
from typing import Any, Unpack

import msgspec

from judgments.client.inputs import as_plain_json
from judgments.client.judgment import Judgment
from judgments.client.link import Link, Process
from judgments.client.options import Options, configured_policy
from judgments.client.outbox import log
from judgments.client.policy import Policy, PolicyWatch
from judgments.client.tasks import Cancelled, Task, current_task
from judgments.core.backends.base import Backend
from judgments.core.backends.connect import check_can_answer, connect
from judgments.core.backends.keys import key_in_environment
from judgments.core.backends.specs import parse_spec
from judgments.core.cases import Case
from judgments.core.decide import decide
from judgments.core.decisions import Decision, Mode, Status
from judgments.core.errors import InputError, Problem, shaped
from judgments.core.items import Item, ItemStatus
from judgments.core.telemetry import MAX_INPUT_BYTES, Name, Record

DEFAULT_BUDGET_MS = 2000
CONNECTIONS = 100
# How far past the budget a caller waits for a backend that blocks the loop.
GRACE_S = 0.25

_ENDINGS = (asyncio.CancelledError, concurrent.futures.CancelledError, Cancelled, KeyboardInterrupt, SystemExit)


class DecisionPoint:
    def __init__(self, link: Link, purpose: str, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}.")
        self.purpose: str = shaped(purpose, Name, "purpose")
        self.budget_ms = options.get("budget_ms", DEFAULT_BUDGET_MS)
        if not self.budget_ms > 0:
            raise InputError(Problem("A budget must be above 0.", field="budget_ms"))
        self._link, self._options, self._stand_in = link, options, options.get("stand_in")
        self._other_models: set[str | None] = set()
        self._watch = PolicyWatch(purpose, configured_policy(options))
        if "policy" in options:
            self._watch.adopt(options["policy"])
        link.start(self._start)

    @property
    def policy(self) -> Policy:
        return self._watch.current

    def judge(self, input: Any) -> Judgment:
        """Only cancellation is raised; every other failure is a judgment whose status is ERROR."""
        judgment = self._begin()
        if judgment.mode != Mode.OFF:
            with self._recording(judgment), self._asking(judgment, input) as request:
                self._read(judgment, request.result(self.budget_ms / 1000 + GRACE_S))
        return judgment

    async def ajudge(self, input: Any) -> Judgment:
        judgment = self._begin()
        if judgment.mode != Mode.OFF:
            with self._recording(judgment), self._asking(judgment, input) as request:
                async with asyncio.timeout(self.budget_ms / 1000 + GRACE_S):
                    self._read(judgment, await asyncio.wrap_future(request))
        return judgment

    def _counts(self, policy: Policy, item: Item) -> bool:
        """Whether the item is part of what this purpose decides."""
        return item.status != ItemStatus.SKIPPED and policy.kind_of(item) in policy.area.headline

    def _conclude(self, judgment: Judgment) -> None:
        """Set status, reason and recommendation from answers that all arrived."""
        labels = judgment.labels
        decided = {key: label for key, label in labels.items() if label is not None}
        if len(decided) == len(labels):
            judgment.status, judgment.reason = Status.DECIDED, "DECIDED"
        else:
            judgment.status, judgment.reason = Status.INCONCLUSIVE, "ABSTAINED"
        judgment.recommendation = next(iter(labels.values())) if len(labels) == 1 else decided or None

    async def _start(self, process: Process) -> None:
        if process.http:
            # Waited for, so that a purpose in ENFORCE is not left open while the application starts.
            await self._watch.refresh(process.http)
        self._backend = self._connect()
        process.backends.append(self._backend)
        await self._backend.prepare(log.info)
        if process.http:
            process.keep_running(self._watch.keep_refreshing(process.http, self._link.refresh_s))

    def _connect(self) -> Backend:
        backend = self._options["backend"]
        if isinstance(backend, Backend):
            return backend
        spec = parse_spec(backend)
        if spec.is_baseline:
            raise InputError("The baseline decides nothing. To call no backend, use the mode OFF.")
        check_can_answer(spec, self.policy.area)
        if spec.is_synthetic:
            self._stand_in = "synthetic"
        return connect(spec, self._options.get("key") or key_in_environment(spec), CONNECTIONS)

    def _begin(self) -> Judgment:
        task = current_task.get() or Task()
        task.raise_if_cancelled()
        return Judgment(self.policy, task)

    @contextmanager
    def _asking(self, judgment: Judgment, input: Any) -> Iterator[concurrent.futures.Future[Decision]]:
        judgment.input = as_plain_json(input)
        request = self._link.submit(self._decide(judgment))
        with judgment.task.waiting_for(request):
            yield request

    async def _decide(self, judgment: Judgment) -> Decision:
        left_ms = self.budget_ms - (perf_counter() - judgment.started) * 1000
        area, retries = judgment.policy.area, self._options.get("retries")
        return await decide(area, self._backend, judgment.input, budget_ms=left_ms, retries=retries)

    def _read(self, judgment: Judgment, decision: Decision) -> None:
        judgment.decision = decision
        items = judgment.policy.area.items(Case(judgment.input), decision.replies)
        judgment.items = [item for item in items if self._counts(judgment.policy, item)]
        if failure := decision.failure:
            _fail(judgment, failure.reason, failure.detail)
        elif not decision.replies:
            judgment.reason = "NOTHING_TO_DECIDE"
        elif not judgment.items:
            _fail(judgment, "UNSUITABLE_DEFINITION", "The definition asks nothing that this purpose can use.")
        else:
            self._conclude(judgment)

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
            self._warn_of_another_model(judgment)
            self._link.report(self._record(judgment))

    def _warn_of_another_model(self, judgment: Judgment) -> None:
        model = judgment.decision.model
        if judgment.is_from_another_model and model not in self._other_models:
            self._other_models.add(model)
            message = "%s was answered by %r, but its policy was made for %r."
            log.warning(message, self.purpose, model, judgment.policy.served_model)

    def _record(self, judgment: Judgment) -> Record:
        model, usage = judgment.decision.model, judgment.decision.usage
        is_input_sent = self._options.get("send_inputs", True) and _fits(judgment.input)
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
            input=judgment.input if is_input_sent else None,
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            budget_ms=self.budget_ms,
            stand_in=self._stand_in,
        )


def _fits(input: Any) -> bool:
    return len(msgspec.json.encode(input)) <= MAX_INPUT_BYTES


def _fail(judgment: Judgment, reason: str, detail: str) -> None:
    judgment.status, judgment.reason, judgment.detail = Status.ERROR, reason, detail


def _is_interruption(ending: BaseException) -> bool:
    """Ctrl-C and asyncio's own cancellation must go on as what they are."""
    if isinstance(ending, asyncio.CancelledError):
        waiter = asyncio.current_task()
        return waiter is not None and waiter.cancelling() > 0
    return isinstance(ending, KeyboardInterrupt | SystemExit)
