"""A user's own prompt: chat messages with places for a case's input."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from judgments.core.cases import as_text
from judgments.core.errors import InputError, Problem

Role = Literal["system", "developer", "user", "assistant"]

# A dotted name in double braces. Other braces, such as those of a JSON example, are plain text.
_PLACEHOLDER = re.compile(r"\{\{\s*+(\w++(?:\.[^{}.\n]++)*+)\s*+\}\}")


class Message(msgspec.Struct, forbid_unknown_fields=True):
    role: Role
    content: str


class Prompt(msgspec.Struct, omit_defaults=True):
    """The messages for one case, and where the reply holds the answers."""

    messages: list[Message]
    # By question, a dotted path into the JSON reply. With none, the whole reply is the one answer.
    answer_fields: dict[str, str] = {}


def placeholders(messages: Iterable[Message]) -> list[list[str]]:
    """Each as its names: `{{input.order.id}}` is input, order, id."""
    return [_names(found) for message in messages for found in _PLACEHOLDER.finditer(message.content)]


def filled_in(messages: Iterable[Message], input: Any) -> list[Message]:
    """In one pass, so that braces in a case's own text are never taken for a placeholder."""

    def text_for(placeholder: re.Match[str]) -> str:
        value = input
        for name in _names(placeholder)[1:]:
            if not isinstance(value, dict) or name not in value:
                cause = f"The prompt holds {placeholder[0]}, and this input has no field “{name}”."
                raise InputError(Problem(cause, "Correct the prompt or the input.", field="input"))
            value = value[name]
        return as_text(value)

    return [Message(message.role, _PLACEHOLDER.sub(text_for, message.content)) for message in messages]


def _names(placeholder: re.Match[str]) -> list[str]:
    return placeholder[1].strip().split(".")
