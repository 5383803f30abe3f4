"""Bad input, described well enough for its author to fix it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import EnumType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec

MAX_PROBLEMS = 50

Shape = TypeVar("Shape")

_TYPE_NAMES = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a map",
}
_PLAIN_WORDS = {
    "Expected": "It must be",
    ", got": ", not",
    "length <=": "length at most",
    "length >=": "length at least",
    "<=": "of at most",
    ">=": "of at least",
}


@dataclass(frozen=True)
class Problem:
    cause: str
    remedy: str = ""
    line: int | None = None
    field: str | None = None

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else ""
        field = f"field “{self.field}”" if self.field else ""
        place = ", ".join(filter(None, [line, field]))
        message = f"{self.cause} {self.remedy}".strip()
        return f"{place}: {message}" if place else message

    @property
    def without_options(self) -> str:
        """For a page. A remedy names the command's option in brackets, as in “Choose it (--sheet NAME).”"""
        return str(replace(self, remedy=re.sub(r" \(--[^()]*\)", "", self.remedy)))


# Is handed each bad row of a file, so that reading can go on.
Reject = Callable[[Problem], None]


class InputError(Exception):
    """Every door shows this as a message: a form error, HTTP 422 or exit status 2."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [Problem(problem) if isinstance(problem, str) else problem for problem in problems]
        super().__init__("\n".join(map(str, self.problems)))


class Problems:
    """Collects the faults of a file, so that its author sees many of them at once."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, *problems: Problem) -> None:
        self.found.extend(problems)
        if len(self.found) >= MAX_PROBLEMS:
            shown = self.found[:MAX_PROBLEMS]
            raise InputError(*shown, f"Stopped after {MAX_PROBLEMS} problems; there may be more.")

    def raise_if_any(self) -> None:
        if self.found:
            raise InputError(*self.found)


def require(condition: object, field: str, cause: str) -> None:
    if not condition:
        raise InputError(Problem(cause, field=field))


def shaped(value: Any, shape: type[Shape], field: str) -> Shape:
    """The value as the given type, or an error that names the field."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem = in_plain_words(error, shape)
        cause = f"In “{problem.field}”: {problem.cause}" if problem.field else problem.cause
        raise InputError(replace(problem, cause=cause, field=field)) from None


def in_plain_words(error: msgspec.ValidationError, shape: Any) -> Problem:
    """The library speaks of Python's types and of JSONPath."""
    message, _, path = str(error).partition(" - at `$")
    field = path.strip(".`")[:200] or None
    if missing := re.fullmatch("Object missing required field `(.*)`", message):
        return Problem("It is missing.", "Add it.", field=".".join(filter(None, [field, missing[1]])))
    if unknown := re.fullmatch("Invalid (?:enum )?value '?(.*?)'?", message, re.DOTALL):
        allowed = _allowed_values(shape, field)
        return Problem(
            f"“{unknown[1][:60]}” is not allowed here.", allowed and f"Write one of {allowed}.", field=field
        )
    message = re.sub(r"(?<!field )`([a-z |]+)`", _types_in_words, message[:300])
    for technical, plain in _PLAIN_WORDS.items():
        message = message.replace(technical, plain)
    return Problem(f"{message}.", field=field)


def _types_in_words(found: re.Match[str]) -> str:
    return " or ".join(_TYPE_NAMES.get(name, name) for name in found[1].split(" | "))


def _allowed_values(shape: Any, field: str | None) -> str:
    hint = get_type_hints(shape).get(field or "") if isinstance(shape, type) else None
    for option in (hint, *get_args(hint)):
        if isinstance(option, EnumType):
            return ", ".join(map(str, option))
        if get_origin(option) is Literal:
            return ", ".join(map(str, get_args(option)))
    return ""
