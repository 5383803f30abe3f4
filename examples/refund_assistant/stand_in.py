"""Two fixed rules in the place of a model, so that the example runs without a key."""

import json
from typing import Any

from judgments.core.backends.base import Backend
from judgments.core.decisions import Reply, Request
from judgments.core.questions import Answer


class StandIn(Backend):
    """It allows a refund of at most the price of a returned order. It does not read what the customer says."""

    async def ask(self, request: Request, body: bytes) -> Reply:
        results = [message["text"] for message in request.state["messages"] if message["role"] == "tool"]
        orders = {order["orderId"]: order for order in map(json.loads, results)}
        answers = {
            name: Answer(probability=0.95 if _is_due(call["input"], orders) else 0.05)
            for name, call in request.state["tool_calls"].items()
        }
        return Reply(answers, model="stand-in-rules-not-a-model")


def _is_due(refund: dict[str, Any], orders: dict[str, Any]) -> bool:
    order = orders.get(refund["orderId"], {})
    return bool(order.get("status") == "returned" and refund["amount"] <= order["paid"])
