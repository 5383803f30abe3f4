"""Purposes that can stop something: a tool call from running, or a text from being shown."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, TypeVar, overload
from uuid import uuid4

from judgments.client.decision_point import DecisionPoint
from judgments.client.inputs import PendingCalls
from judgments.client.judgment import Judgment
from judgments.client.policy import Policy
from judgments.core.decisions import Mode, Status
from judgments.core.items import Item
from judgments.core.rule import ALLOW, DENY
from judgments.core.telemetry import Execution, Receipt
from judgments.core.thresholds import Fallback

Result = TypeVar("Result")
CALL_ID = "pending-call"


class Denied(Exception):
    """The call did not run. `needs_person` is true if it was undecided and the fallback is to escalate."""

    def __init__(self, reason: str, needs_person: bool = False) -> None:
        super().__init__(reason, needs_person)
        self.reason, self.needs_person = reason, needs_person

    def __str__(self) -> str:
        return f"The guard did not let this call run ({self.reason})."


class Check:
    """The guard's answer on an action, or on a batch of calls that are told apart by their ids."""

    def __init__(self, judgment: Judgment, send_receipt: Callable[[Judgment, Execution, str | None], None]):
        self.judgment, self._send_receipt = judgment, send_receipt
        self._dispatched: set[str | None] = set()
        self._lock = threading.Lock()
        self._cancellations = _cancellations()

    def recommendation(self, call_id: str | None = None) -> Fallback | None:
        """What ENFORCE does, the fallback included. None in OFF, and for a call that is not guarded."""
        judgment = self.judgment
        items = _items_about(judgment, call_id)
        is_failed = judgment.status == Status.ERROR
        if not items:
            # A failure without any item leaves it unknown which calls are guarded.
            return judgment.policy.fallback if is_failed and not judgment.items else None
        verdict = _verdict(judgment.policy, items)
        # After a failure, a denial that did arrive stands, but an approval does not.
        stands = verdict == DENY or (verdict == ALLOW and not is_failed)
        return verdict if stands else judgment.policy.fallback

    def allows(self, call_id: str | None = None) -> bool:
        return self.judgment.mode != Mode.ENFORCE or self.recommendation(call_id) in (None, ALLOW)

    def run(self, tool: Callable[[], Result], call_id: str | None = None) -> Result:
        """Run the tool or raise `Denied`, and send the receipt."""
        if inspect.iscoroutinefunction(tool):
            raise TypeError("Use `acall` or `arun` for a tool that is async.")
        self._admit(call_id)
        return tool()

    async def arun(self, tool: Callable[[], Awaitable[Result] | Result], call_id: str | None = None) -> Result:
        self._admit(call_id)
        result = tool()
        return await result if inspect.isawaitable(result) else result

    def _admit(self, call_id: str | None) -> None:
        self.judgment.task.raise_if_cancelled()
        waiter, count = _cancellations()
        # An earlier tool may have swallowed the cancellation.
        if waiter is self._cancellations[0] and count > self._cancellations[1]:
            raise asyncio.CancelledError
        if (recommendation := self.recommendation(call_id)) is None:
            return
        if not self.allows(call_id):
            self._send_receipt(self.judgment, "blocked", call_id)
            raise Denied(_why_stopped(self.judgment, call_id), recommendation == "escalate")
        with self._lock:
            if call_id in self._dispatched and self.judgment.mode == Mode.ENFORCE:
                raise Denied("ALREADY_DISPATCHED")
            self._dispatched.add(call_id)
        self._send_receipt(self.judgment, "executed", call_id)


class _Gatekeeper(DecisionPoint):
    def check(self, input: Any) -> Check:
        return Check(self.judge(input), self._send_receipt)

    async def acheck(self, input: Any) -> Check:
        return Check(await self.ajudge(input), self._send_receipt)

    def _counts(self, policy: Policy, item: Item) -> bool:
        return policy.kind_of(item).allow is not None

    def _conclude(self, judgment: Judgment) -> None:
        policy, items = judgment.policy, judgment.items
        verdict = _verdict(policy, items)
        judgment.status = Status.DECIDED if verdict else Status.INCONCLUSIVE
        judgment.reason = (verdict or "abstained").upper()
        judgment.recommendation = verdict
        if len(items) > 1 and {item.key for item in items} <= _call_ids(judgment.input):
            by_call = {item.key: _verdict(policy, [item]) for item in items}
            judgment.recommendation = {call_id: said for call_id, said in by_call.items() if said} or None

    def _send_receipt(self, judgment: Judgment, execution: Execution, call_id: str | None) -> None:
        run_id, at = judgment.task.id, datetime.now(UTC)
        self._link.report(Receipt(self.purpose, execution, judgment.id, run_id, call_id, uuid4().hex, at))


class Guard(_Gatekeeper):
    def call(
        self, tool: Callable[..., Result], arguments: Mapping[str, Any], messages: Iterable[Any] | str
    ) -> Result:
        """Run `tool(**arguments)` or raise `Denied`. `messages` is the conversation that led to the call."""
        bound = partial(tool, **arguments)
        return self.check_calls(messages, [_described(bound)]).run(bound, CALL_ID)

    @overload
    async def acall(
        self,
        tool: Callable[..., Awaitable[Result]],
        arguments: Mapping[str, Any],
        messages: Iterable[Any] | str,
    ) -> Result: ...

    @overload
    async def acall(
        self, tool: Callable[..., Result], arguments: Mapping[str, Any], messages: Iterable[Any] | str
    ) -> Result: ...

    async def acall(
        self, tool: Callable[..., Any], arguments: Mapping[str, Any], messages: Iterable[Any] | str
    ) -> Any:
        bound = partial(tool, **arguments)
        check = await self.acheck_calls(messages, [_described(bound)])
        return await check.arun(bound, CALL_ID)

    def check_calls(self, messages: Iterable[Any] | str, calls: Iterable[Any]) -> Check:
        """Judge several pending calls, each `{id, name, arguments}`, in one request."""
        return self.check(PendingCalls(messages, calls))

    async def acheck_calls(self, messages: Iterable[Any] | str, calls: Iterable[Any]) -> Check:
        return await self.acheck(PendingCalls(messages, calls))


class Publisher(_Gatekeeper):
    @property
    def policy(self) -> Policy:
        """What has been shown cannot be taken back, so no fallback lets an unjudged text through."""
        return replace(super().policy, fallback="deny")

    def publish(self, text: str, input: Any = None) -> str | None:
        """The text, or None if it is withheld. `input` is what is judged, if that is more than the text."""
        return _published(self.check(text if input is None else input), text)

    async def apublish(self, text: str, input: Any = None) -> str | None:
        return _published(await self.acheck(text if input is None else input), text)


def _published(check: Check, text: str) -> str | None:
    try:
        return check.run(lambda: text)
    except Denied:
        return None


def _verdict(policy: Policy, items: list[Item]) -> Literal["allow", "deny"] | None:
    """One answer against is a denial; an approval takes all of them."""
    labels = [(policy.label(item), policy.kind_of(item).allow) for item in items]
    if any(label not in (None, allow) for label, allow in labels):
        return "deny"
    return "allow" if all(label == allow for label, allow in labels) else None


def _why_stopped(judgment: Judgment, call_id: str | None) -> str:
    if judgment.status == Status.ERROR:
        return judgment.reason
    return "DENY" if _verdict(judgment.policy, _items_about(judgment, call_id)) == DENY else "ABSTAINED"


def _items_about(judgment: Judgment, call_id: str | None) -> list[Item]:
    """All but those about other calls. So a mistyped id has to pass every one."""
    pending = _call_ids(judgment.input)
    others = pending - {call_id} if call_id in pending else set()
    return [item for item in judgment.items if item.key not in others]


def _call_ids(input: Any) -> set[str]:
    calls = input.get("calls") if isinstance(input, dict) else None
    if not isinstance(calls, list):
        return set()
    return {call["id"] for call in calls if isinstance(call, dict) and isinstance(call.get("id"), str)}


def _cancellations() -> tuple[object, int]:
    """The asyncio task that we are in, if any, and how often it has been told to cancel."""
    try:
        waiter = asyncio.current_task()
    except RuntimeError:
        waiter = None
    return waiter, waiter.cancelling() if waiter else 0


def _described(call: partial[Any]) -> dict[str, Any]:
    name = getattr(call.func, "__name__", type(call.func).__name__)
    return {"id": CALL_ID, "name": name, "arguments": call.keywords}
