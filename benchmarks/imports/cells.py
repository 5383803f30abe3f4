"""The values of a results table, as spreadsheets, pandas and R write them."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from judgments.core.cases import as_text
from judgments.core.errors import InputError, Problem
from judgments.core.files.cells import nested_in
from judgments.core.files.columns import as_number

_NO_NUMBER = {"na", "n/a", "#n/a", "nan", "null", "none"}
# pandas writes the label 2 as 2.0 once a column has a gap.
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,.'\s]\d{3})+")
_MOST_TOKENS = 10**12

Value = TypeVar("Value")


def each(read: Callable[[Any, str], Value], column: list[Any], field: str) -> list[Value | None]:
    """A column, read value by value. A text that comes again is read only once."""
    if not set(map(type, column)) <= {str, type(None)}:
        return [None if value is None else read(value, field) for value in column]
    known = {text: None if text is None else read(text, field) for text in set(column)}
    return list(map(known.__getitem__, column))


def each_number(read: Callable[[Any, str], float | None], column: list[Any], field: str) -> list[Any]:
    """Like `each`. Where all are plain numbers, `read` need only accept the lowest and the highest."""
    with suppress(ValueError, OverflowError):
        if set(map(type, column)) <= {str, int, float, type(None)}:
            numbers = [None if value is None else float(value) for value in column]
            given = [number for number in numbers if number is not None]
            if given and math.isfinite(sum(given)):
                read(min(given), field)
                read(max(given), field)
                return numbers
    return each(read, column, field)


def as_name(value: Any, field: str) -> str | None:
    if isinstance(value, dict | list):
        remedy = "Give one plain value a row, and import each question by itself."
        raise InputError(Problem("This is a map or a list.", remedy, field=field))
    return as_text(value).strip() or None


def as_label(value: Any, field: str) -> str | None:
    text = as_name(value, field)
    return whole[1] if text and text[-1] == "0" and (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def as_probability(value: Any, field: str) -> float | None:
    if (number := _number(value, field)) is not None and not 0 <= number <= 1:
        remedy = "Nothing is rescaled: write 0.85 or 85%, or give the row the status error."
        raise InputError(Problem(f"{number} lies outside 0 to 1.", remedy, field=field))
    return number


def as_amount(value: Any, field: str) -> float | None:
    if (number := _number(value, field)) is not None and number < 0:
        raise InputError(Problem(f"{number:g} is negative.", "Leave it empty if it is unknown.", field=field))
    return number


def as_count(value: Any, field: str) -> int | None:
    if isinstance(value, str) and _THOUSANDS.fullmatch(value.strip()):
        if re.fullmatch(r"\d+\.000", value.strip()):
            remedy = "Write a whole number without separators."
            raise InputError(Problem(f"The point in “{value}” can be read in two ways.", remedy, field=field))
        value = re.sub(r"\D", "", value)
    if (number := as_amount(value, field)) is None:
        return None
    if not number.is_integer() or number > _MOST_TOKENS:
        remedy = "Write a whole number without separators."
        raise InputError(Problem(f"{number:g} is not a count of tokens.", remedy, field=field))
    return int(number)


def as_nested(value: Any, field: str) -> dict[Any, Any] | list[Any] | None:
    if isinstance(value, str):
        if value.strip().casefold() in _NO_NUMBER:
            return None
        value = nested_in(value)
    if not isinstance(value, dict | list):
        remedy = 'Write it as JSON, such as {"a": 0.7, "b": 0.3}.'
        raise InputError(Problem("This is neither a map nor a list.", remedy, field=field))
    return value


def _number(value: Any, field: str) -> float | None:
    if value is None or type(value) is float:
        return value
    if isinstance(value, str) and value.strip().casefold() in _NO_NUMBER:
        return None
    return as_number(value, field)
