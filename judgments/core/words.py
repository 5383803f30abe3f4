"""What people wrote in an input, without the JSON around it: for lists, and for searching."""

from collections.abc import Iterator
from typing import Any

from judgments.core.cases import as_text, folded

EXCERPT_START, EXCERPT_END = 70, 90

# Fields that only give a conversation its shape, each with the neighbours that show it to be one.
_MARKUP = {
    "role": ("content", "text", "parts", "tool_calls"),
    "type": ("content", "text", "function"),
    "id": ("arguments", "function"),
    "tool_call_id": ("role",),
}
_INSTRUCTING_ROLES = ("system", "developer")


def excerpt(value: Any) -> str:
    """One line. Inputs often begin alike, so a system prompt is left out and the end is shown too."""
    fields = list(_fields(value, without_roles=_INSTRUCTING_ROLES)) or list(_fields(value))
    # A number says little without its name.
    parts = (part if isinstance(part, str) else f"{name}: {as_text(part)}" for name, part in fields)
    text = _on_one_line(" · ".join(part.removeprefix(": ") for part in parts))
    is_short = len(text) <= EXCERPT_START + EXCERPT_END + 10
    return text if is_short else f"{text[:EXCERPT_START]} … {text[-EXCERPT_END:]}"


def searchable(value: Any) -> str:
    """Its values, a line each, without the names of fields and whatever their case or spacing."""
    return "\n".join(_on_one_line(folded(as_text(part))) for _, part in _fields(value))


def _fields(value: Any, name: str = "", without_roles: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        for part in value:
            yield from _fields(part, name, without_roles)
    elif isinstance(value, dict):
        if not (_is_markup("role", value) and value.get("role") in without_roles):
            for key, part in value.items():
                if not _is_markup(key, value):
                    yield from _fields(part, key, without_roles)
    elif value not in (None, ""):
        yield name, value


def _is_markup(key: str, fields: dict[str, Any]) -> bool:
    return any(neighbour in fields for neighbour in _MARKUP.get(key, ()))


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
