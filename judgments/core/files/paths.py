"""Values inside a row, named by paths such as `item.input` or `annotations.0.result`.

A number is a position in a list, and -1 the last. In a conversation, `reply` is what the assistant says in
the last turn, and `prompt` is every turn before that.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from judgments.core.files.cells import nested_in
from judgments.core.files.columns import find_column, loose_name

PROMPT, REPLY = "prompt", "reply"

_POSITION = re.compile(r"-?\d{1,9}")
_ASSISTANTS = ("assistant", "gpt", "model", "ai", "bot")
_DEEPEST_SHOWN = 8


def value_at(row: Mapping[str, Any], path: str) -> Any:
    """None if there is nothing. A key may itself hold dots, and a table's cell may hold JSON."""
    if path in row:
        return row[path]
    value: Any = row
    while path and value is not None:
        value, path = _step(nested_in(value) if isinstance(value, str) else value, path)
    return value


def _step(value: Any, path: str) -> tuple[Any, str]:
    """One level down, and what is left of the path."""
    step, _, rest = path.partition(".")
    if isinstance(value, list):
        return _in_list(value, step), rest
    if not isinstance(value, dict):
        return None, ""
    if step in value:
        return value[step], rest
    for key in value:
        if f"{path}.".startswith(f"{key}."):
            return value[key], path[len(key) + 1 :]
    return None if (key := find_column(step, value)) is None else value[key], rest


def _in_list(values: list[Any], step: str) -> Any:
    if _POSITION.fullmatch(step):
        return values[int(step)] if -len(values) <= int(step) < len(values) else None
    if not is_conversation(values):
        return None
    has_reply = ends_in_reply(values)
    if step == PROMPT:
        return values[:-1] or None if has_reply else values
    return _words(values[-1]) if step == REPLY and has_reply else None


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_speaker, value))


def ends_in_reply(value: Any) -> bool:
    return is_conversation(value) and _speaker(value[-1]) in _ASSISTANTS


def _speaker(turn: Any) -> str:
    return str(turn.get("role", turn.get("from", ""))).lower() if isinstance(turn, dict) else ""


def _words(turn: dict[str, Any]) -> Any:
    content = turn.get("content", turn.get("value"))
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        return "".join(str(part.get("text", "")) for part in content)
    return content


def overlap(one: str, other: str) -> bool:
    """Whether the value at one path could hold that at the other, or a part of it."""
    return all(map(_may_be_same, one.split("."), other.split(".")))


def _may_be_same(one: str, other: str) -> bool:
    if _POSITION.fullmatch(one) and _POSITION.fullmatch(other):
        return int(one) == int(other) or (int(one) < 0) != (int(other) < 0)
    if _POSITION.fullmatch(one) or _POSITION.fullmatch(other):
        return not {one, other}.isdisjoint((PROMPT, REPLY))
    return loose_name(one) == loose_name(other)


def inner_values(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The paths below a row's columns with their values, level by level. A list shows its first element."""
    level = [(column, nested_in(value) if isinstance(value, str) else value) for column, value in row.items()]
    for _ in range(_DEEPEST_SHOWN):
        level = [(f"{path}.{step}", child) for path, value in level for step, child in _children(value)]
        yield from level


def _children(value: Any) -> list[tuple[str, Any]]:
    if is_conversation(value):
        return [(step, _in_list(value, step)) for step in (PROMPT, REPLY)]
    if isinstance(value, list):
        return [("0", first) for first in value[:1]]
    return list(value.items()) if isinstance(value, dict) else []
