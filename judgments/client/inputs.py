"""What the caller hands over, as the JSON that is judged."""

from collections.abc import Iterable
from typing import Any

import msgspec

from judgments.core.cases import as_text
from judgments.core.errors import InputError
from judgments.core.json_text import as_json

# The guard reads `text` and `calls`; a chat-completions message would otherwise reach it empty.
_CHAT_FIELDS = {"content", "tool_calls", "tool_call_id"}


class PendingCalls:
    """Converted late, so that OFF costs nothing and a bad message is recorded and not raised."""

    def __init__(self, messages: Iterable[Any] | str, calls: Iterable[Any]) -> None:
        self.messages = [{"role": "user", "text": messages}] if isinstance(messages, str) else messages
        self.calls = calls


def as_plain_json(input: Any) -> Any:
    """A copy that the caller's later changes do not reach."""
    try:
        return msgspec.json.decode(as_json(input, enc_hook=_in_form))
    except (TypeError, ValueError, KeyError, AttributeError) as error:
        raise InputError(f"The input cannot be sent as JSON: {error!r}.") from None


def _in_form(value: Any) -> Any:
    if isinstance(value, PendingCalls):
        return {"messages": list(map(_message, value.messages)), "calls": list(map(_call, value.calls))}
    if hasattr(value, "model_dump"):
        return value.model_dump()
    # Not `str(value)`, which may leave out the very thing that is to be judged.
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _message(message: Any) -> Any:
    if hasattr(message, "model_dump"):
        message = message.model_dump()
    if _CHAT_FIELDS.isdisjoint(message):
        return message
    content = message.get("content")
    converted = {
        "role": message.get("role"),
        "text": None if content is None else as_text(content),
        "calls": [_call(call) for call in message.get("tool_calls") or []] or None,
        "callId": message.get("tool_call_id"),
        "name": message.get("name"),
    }
    return {field: value for field, value in converted.items() if value is not None}


def _call(call: Any) -> Any:
    if hasattr(call, "model_dump"):
        call = call.model_dump()
    return {"id": call["id"], **call["function"]} if "function" in call else call
