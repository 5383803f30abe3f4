"""Bad input, described well enough for its author to fix it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

MAX_PROBLEMS = 50

Shape = TypeVar("Shape")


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


def shaped(value: Any, shape: type[Shape], field: str) -> Shape:
    """The value as the given type, or an error that names the field."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise InputError(Problem(f"{error}.", field=field)) from None
