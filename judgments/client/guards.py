"""Purposes that can stop something: a tool call from running, or a text from being shown."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar, overload

from judgments.client.decision_point import DecisionPoint
from judgments.client.inputs import PendingCalls
from judgments.client.judgment import Judgment, probability_of
from judgments.client.policy import Policy
from judgments.core.decisions import Mode, Status
from judgments.core.items import Item
from judgments.core.rule import ALLOW, DENY, Ruling
from judgments.core.telemetry import WHOLE, Execution, Part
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
        if items:
            return _ruling(judgment, items) or judgment.policy.fallback
        # After a failure without any item, or under unsigned settings, it is unknown which calls are guarded.
        is_unknown = (judgment.status == Status.ERROR and not judgment.items) or judgment.policy.signed_version
        return judgment.policy.fallback if is_unknown else None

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
    kind = "guard"

    def check(self, input: Any) -> Check:
        return Check(self.judge(input), self._send_receipt)

    async def acheck(self, input: Any) -> Check:
        return Check(await self.ajudge(input), self._send_receipt)

    @classmethod
    def _counts(cls, policy: Policy, item: Item) -> bool:
        return policy.rule.kinds[item.kind].allow is not None

    @classmethod
    def _conclude(cls, judgment: Judgment) -> None:
        rule = judgment.policy.rule
        ruling = rule.ruling(judgment.items)
        judgment.status = Status.DECIDED if ruling else Status.INCONCLUSIVE
        judgment.reason = (ruling or "abstained").upper()
        rulings = {key: said for key, items in _actions(judgment).items() if (said := rule.ruling(items))}
        judgment.recommendation = rulings.get(WHOLE) or rulings or None

    @classmethod
    def parts(cls, judgment: Judgment) -> list[Part]:
        rule = judgment.policy.rule
        return [
            Part(
                key,
                rule.ruling(items),
                probability_of(items),
                "decided" if _ruling(judgment, items) else "undecided",
            )
            for key, items in _actions(judgment).items()
            if items
        ]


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
        return super().policy.changed(fallback="deny")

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


def _ruling(judgment: Judgment, items: list[Item]) -> Ruling:
    """The guard's word on one action, or None where the fallback acts."""
    if judgment.is_held_back:
        return None
    return judgment.policy.rule.ruling(items, has_failed=judgment.status == Status.ERROR)


def _why_stopped(judgment: Judgment, call_id: str | None) -> str:
    if judgment.status == Status.ERROR or judgment.is_held_back:
        return judgment.reason
    if _ruling(judgment, _items_about(judgment, call_id)) == DENY:
        return "DENY"
    return "NO_SCORE" if judgment.reason == "NO_SCORE" else "ABSTAINED"


def _actions(judgment: Judgment) -> dict[str, list[Item]]:
    """The items by the action that they are about: each call of a batch, or else one action for all."""
    items = judgment.items
    if len(items) > 1 and judgment.policy.rule.kinds[items[0].kind].is_own_action:
        return {item.key: [item] for item in items}
    return {WHOLE: items}


def _items_about(judgment: Judgment, call_id: str | None) -> list[Item]:
    """The items on this call. For an id that is no pending call's, all of them: a typo lets nothing through."""
    pending = _call_ids(judgment.input)
    others = pending - {call_id} if call_id in pending else set()
    kinds = judgment.policy.rule.kinds
    return [item for item in judgment.items if item.key not in others or not kinds[item.kind].is_own_action]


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
