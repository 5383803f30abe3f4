"""Lists, maps and times, as programs print them into a cell."""

import ast
import re
from datetime import UTC, datetime
from typing import Any

import msgspec

from judgments.core.cases import as_text
from judgments.core.errors import InputError, Problem

_LONGEST_LITERAL = 100_000
_NUMPY_SCALAR = re.compile(r"""\b(?:np|numpy)\.\w+\(([-+.\w]*|'[^']*'|"[^"]*")\)""")
_NUMPY_ARRAY = re.compile(r"(?:array|tensor)\((\[[^\]]*\])[^()]*\)")
# NumPy prints a list without commas.
_NUMPY_ITEM = re.compile(r"""'[^']*'|"[^"]*"|[-+]?\d[-+.e\d]*""")
_EPOCH = re.compile(r"(?P<seconds>\d{9,10}(\.\d*)?)|(?P<milliseconds>\d{12,13}(\.\d*)?)")


def nested_in(text: str) -> dict[str, Any] | list[Any] | None:
    """The map or list that the text holds as JSON, or as Python or NumPy prints it."""
    if not (text := text.strip()).startswith(("{", "[", "array(", "tensor(")):
        return None
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        value = _python_literal(text) if len(text) < _LONGEST_LITERAL else None
    return value if isinstance(value, dict | list) else None


def without_numpy_types(text: str) -> str:
    """`np.float64(0.9)` is 0.9."""
    return _NUMPY_SCALAR.sub(r"\1", text)


def _python_literal(text: str) -> Any:
    text = without_numpy_types(array[1] if (array := _NUMPY_ARRAY.fullmatch(text)) else text)
    if "".join(_NUMPY_ITEM.sub("", text).split()) == "[]":
        text = f"[{','.join(_NUMPY_ITEM.findall(text))}]"
    try:
        return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def as_time(value: Any, field: str) -> datetime:
    """ISO 8601, also as databases print it, or seconds or milliseconds since 1970. UTC without a zone."""
    text = as_text(value).strip()
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1 if epoch["seconds"] else 1000), UTC)
    try:
        time = datetime.fromisoformat(re.sub(r" ?(?:UTC|Z)$", "+00", text.upper()))
    except ValueError:
        remedy = "Write one such as 2026-03-01T14:30:00Z, or the seconds or milliseconds since 1970."
        raise InputError(Problem(f"“{text[:40]}” is not a time.", remedy, field=field)) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
