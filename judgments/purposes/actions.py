"""What an application does on a decision, as labels that a review can be compared with."""

from typing import Any

from judgments.core.cases import as_text
from judgments.core.rule import ALLOW, DENY

# By call, question or `WHOLE`: the label that is acted on. None where a person or the fallback takes over.
Actions = dict[str, str | None]

MAX_LABEL_LENGTH = 200
RULINGS = (ALLOW, DENY)


def pending_calls(input: Any) -> list[str]:
    """The ids of the calls in a tool guard's input."""
    calls = input.get("calls") if isinstance(input, dict) else None
    if not isinstance(calls, list):
        return []
    return [as_label(call["id"]) for call in calls if isinstance(call, dict) and "id" in call]


def as_label(value: Any) -> str:
    text = as_text(value).replace("\0", "\ufffd")[:MAX_LABEL_LENGTH]
    return text.lower() if text.lower() in RULINGS else text
