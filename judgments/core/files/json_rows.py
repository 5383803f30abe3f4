"""Rows from JSON Lines, from a JSON array, and from indented objects that follow one another."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from judgments.core import sizes
from judgments.core.errors import InputError, Problem, Reject
from judgments.core.files.text import Text, require_utf8, too_long

_CHUNK_CHARACTERS = 256 * 1024
# A value that was merely cut by the end of the buffer fails within this distance of it.
_LONGEST_TOKEN = 16

_decode = msgspec.json.Decoder().decode
# Only finds where a value ends, so it converts no numbers.
_scan = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).raw_decode
_NOT_SPACE = re.compile(r"\S")
# A line that ends before its object does, and a key on the next.
_INDENTED_OBJECT = re.compile(r'\s*\{(?:[^\r\n]*,)?[ \t]*[\r\n]\s*"')
# No array goes on like this, so it is JSON Lines with a bad first line.
_ARRAY_THEN_OBJECT = re.compile(r"\s*\[[^\r\n]*\][ \t]*[\r\n]\s*\{")
_FIX_THE_JSON = "Check its quotes, commas and brackets; write null for a missing value."


def json_rows(text: Text, reject: Reject) -> Iterator[tuple[int, dict[str, Any]]]:
    sources: Iterator[tuple[int, str]]
    if text.head.lstrip().startswith("[") and not _ARRAY_THEN_OBJECT.match(text.head):
        sources = _Values(text).of_array()
    elif _INDENTED_OBJECT.match(text.head):
        sources = _Values(text).in_sequence()
    else:
        sources = enumerate(text.lines(), start=1)
    for line, source in sources:
        if source.isspace():
            continue
        try:
            row = _row(source, line)
        except InputError as error:
            reject(error.problems[0])
        else:
            yield line, row


def _row(source: str, line: int) -> dict[str, Any]:
    try:
        # Files that were joined end to end keep their byte-order marks.
        row = _decode(source.removeprefix("\ufeff"))
    except RecursionError:
        raise InputError(_too_deep(line)) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        require_utf8(source, line)
        detail = str(error).removeprefix("JSON is malformed: ")
        raise InputError(Problem(f"This is not valid JSON: {detail}.", _FIX_THE_JSON, line)) from None
    if not isinstance(row, dict):
        raise InputError(Problem("This is not a JSON object.", 'Write each row as {"name": value}.', line))
    if source.count("{") + source.count("[") > sizes.MAX_NESTING and _is_too_deep(row):
        raise InputError(_too_deep(line))
    return row


def _is_too_deep(row: dict[str, Any]) -> bool:
    level: list[Any] = [row]
    for _ in range(sizes.MAX_NESTING):
        children = (child for value in level for child in (value.values() if type(value) is dict else value))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return False
    return True


def _too_deep(line: int) -> Problem:
    return Problem(f"The JSON is nested deeper than the limit of {sizes.MAX_NESTING}.", "Flatten it.", line)


class _Values:
    """Cuts a text into the sources of its JSON values, holding only a window of it."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._window = ""
        self._at = 0
        self._line = 1

    def in_sequence(self) -> Iterator[tuple[int, str]]:
        while self._next_character():
            yield self._line, self._value()

    def of_array(self) -> Iterator[tuple[int, str]]:
        self._skip("[")
        while self._next_character() not in ("]", ""):
            yield self._line, self._value()
            if not self._skip(","):
                break
        if not self._skip("]"):
            cause = "The JSON array has neither a comma nor its closing bracket here."
            raise InputError(Problem(cause, "Add it, and check that the file is complete.", self._line))
        if self._next_character():
            cause = "More text follows the end of the JSON array."
            raise InputError(Problem(cause, "Give one array of objects, or one object a line.", self._line))

    def _skip(self, character: str) -> bool:
        if found := self._next_character() == character:
            self._at += 1
        return found

    def _next_character(self) -> str:
        """Moves past white space. Empty at the end of the text."""
        while not (match := _NOT_SPACE.search(self._window, self._at)):
            self._take(len(self._window))
            if not self._read_more():
                return ""
        self._take(match.start())
        return match.group()

    def _value(self) -> str:
        while True:
            try:
                _, end = _scan(self._window, self._at)
            except RecursionError:
                raise InputError(_too_deep(self._line)) from None
            except json.JSONDecodeError as error:
                is_cut = "Unterminated" in error.msg or error.pos > len(self._window) - _LONGEST_TOKEN
                line = self._line + self._window.count("\n", self._at, error.pos)
                if not (is_cut and self._read_more()):
                    cause = f"This is not valid JSON: {error.msg.removesuffix(' starting at').lower()}."
                    raise InputError(Problem(cause, _FIX_THE_JSON, line)) from None
            else:
                if end - self._at > sizes.MAX_ROW_CHARACTERS:
                    raise InputError(too_long(self._line))
                if end < len(self._window) or not self._read_more():
                    return self._take(end)

    def _take(self, end: int) -> str:
        taken, self._at = self._window[self._at : end], end
        self._line += taken.count("\n")
        return taken

    def _read_more(self) -> bool:
        unread = self._window[self._at :]
        if len(unread) > sizes.MAX_ROW_CHARACTERS:
            raise InputError(too_long(self._line))
        if more := self._text.read(max(_CHUNK_CHARACTERS, len(unread))):
            self._window, self._at = unread + more, 0
        return bool(more)
