"""Lists of rows that lie inside a JSON or YAML document."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from judgments.core.errors import InputError, Problem, Reject
from judgments.core.files import documents
from judgments.core.files.json_rows import json_rows, row_from
from judgments.core.files.json_values import Values
from judgments.core.files.text import Text, require_utf8

_DEEPEST = 4
_MOST_LISTS = 100
_MOST_VALUES = 100_000


class InnerList(NamedTuple):
    path: str
    # As far as it was searched.
    length: int
    first_row: dict[str, Any]


class _SeenEnoughError(Exception):
    pass


def find(text: Text, *, is_yaml: bool) -> list[InnerList]:
    """Empty unless the text is one object. Its faults are left for the reading of its rows to name."""
    found: list[InnerList] = []
    try:
        values = Values(_as_json(text) if is_yaml else text)
        if values.next_character() != "{":
            return []
        with suppress(_SeenEnoughError):
            _collect(values, [], found, iter(range(_MOST_VALUES)))
            if values.next_character():
                return []
    except InputError:
        return []
    return sorted(found, key=lambda each: -each.length)[:_MOST_LISTS]


def _collect(values: Values, steps: list[str], found: list[InnerList], allowance: Iterator[int]) -> None:
    """Each value takes one from the allowance, so that the search ends soon in a document of any size."""
    start = values.next_character()
    if start == "{" and len(steps) < _DEEPEST:
        for key in values.members():
            _collect(values, [*steps, key], found, allowance)
    elif start == "[":
        elements = values.elements()
        line, first = next(elements, (0, ""))
        length = 1 + sum(1 for _ in zip(allowance, elements, strict=False))
        if first.startswith("{"):
            found.append(InnerList(".".join(steps), length, row_from(first, line)))
    else:
        values.skip_value()
    if next(allowance, None) is None:
        raise _SeenEnoughError


def yaml_rows(text: Text, reject: Reject, path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each after its number in the list."""
    return enumerate((row for _, row in json_rows(_as_json(text), reject, path)), start=1)


def _as_json(text: Text) -> Text:
    if len(source := text.read(documents.MAX_CHARACTERS + 1)) > documents.MAX_CHARACTERS:
        cause = f"The YAML is longer than the limit of {documents.MAX_CHARACTERS:,} characters."
        raise InputError(Problem(cause, "Divide it, or write it as JSON."))
    require_utf8(source, line=1)
    return Text(io.BytesIO(msgspec.json.encode(documents.read_document(source))))
