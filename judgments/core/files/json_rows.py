"""Rows from JSON Lines, from a JSON array, and from indented objects that follow one another."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from judgments.core import sizes
from judgments.core.errors import InputError, Problem, Reject
from judgments.core.files.json_values import FIX_THE_JSON, Values, too_deep
from judgments.core.files.text import Text, check_empty_rows, require_utf8
from judgments.core.json_text import as_json, is_deeper_than

_decode = msgspec.json.Decoder().decode
# A line that ends before its object does, and a key on the next.
_INDENTED_OBJECT = re.compile(r'\s*\{(?:[^\r\n]*,)?[ \t]*[\r\n]\s*"')
# No array goes on like this, so it is JSON Lines with a bad first line.
_ARRAY_THEN_OBJECT = re.compile(r"\s*\[[^\r\n]*\][ \t]*[\r\n]\s*\{")


def json_rows(text: Text, reject: Reject, path: str = "") -> Iterator[tuple[int, dict[str, Any]]]:
    """With a `path`, the rows are the elements of that list inside the document."""
    sources: Iterator[tuple[int, str]]
    if path:
        sources = Values(text).of_lists_at(path)
    elif text.head.lstrip().startswith("[") and not _ARRAY_THEN_OBJECT.match(text.head):
        sources = Values(text).of_array()
    elif _INDENTED_OBJECT.match(text.head):
        sources = Values(text).in_sequence()
    else:
        sources = enumerate(text.lines(), start=1)
    empty = 0
    for line, source in sources:
        if source.isspace():
            check_empty_rows(empty := empty + 1, line)
            continue
        try:
            row = row_from(source, line)
        except InputError as error:
            reject(error.problems[0])
        else:
            yield line, row


def row_from(source: str, line: int) -> dict[str, Any]:
    # Files that were joined end to end keep their byte-order marks.
    source = source.removeprefix("\ufeff")
    try:
        row = _decode(source)
    except RecursionError:
        raise InputError(too_deep(line)) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        require_utf8(source, line)
        if (row := _as_python_writes_it(source)) is None:
            detail = str(error).removeprefix("JSON is malformed: ")
            raise InputError(Problem(f"This is not valid JSON: {detail}.", FIX_THE_JSON, line)) from None
    if not isinstance(row, dict):
        raise InputError(Problem("This is not a JSON object.", 'Write each row as {"name": value}.', line))
    if source.count("{") + source.count("[") > sizes.MAX_NESTING and is_deeper_than(sizes.MAX_NESTING, row):
        raise InputError(too_deep(line))
    return row


def _as_python_writes_it(source: str) -> Any:
    """NaN and Infinity become null, and half an emoji becomes U+FFFD. None if there is another fault."""
    try:
        return _decode(as_json(json.loads(source)))
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
