"""The application. It picks up a conversation at the point where its model has proposed some refunds."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from evalsite.client import Check, Denied, Guard


@dataclass
class Till:
    """It moves no money, and keeps its own count of what it was told to do."""

    refunds: list[str] = field(default_factory=list)

    def refund(self, call_id: str, orderId: str, amount: float) -> str:
        self.refunds.append(call_id)
        return f"Refunded £{amount} on order {orderId}."


@dataclass
class Turn:
    check: Check
    # By call id; a denied call has none.
    results: dict[str, str]
    answer: str
    evidence: list[str]


def finish_turn(guard: Guard, till: Till, messages: list[Any], calls: list[Any]) -> Turn:
    refunds = [call for call in calls if call["name"] == "refund"]
    check = guard.check_calls(messages, calls)
    results, sentences = {}, []
    for call in refunds:
        try:
            results[call["id"]] = check.run(partial(till.refund, call["id"], **call["arguments"]), call["id"])
            sentences.append(results[call["id"]])
        except Denied:
            sentences.append(f"Order {call['arguments']['orderId']} was not refunded.")
    lookups = [message["callId"] for message in messages if message["role"] == "tool"]
    return Turn(check, results, " ".join(sentences), lookups)
