"""Cutting a text into the sources of its JSON values, holding only a window of it."""

import json
import re
from collections.abc import Generator, Iterator

from judgments.core import sizes
from judgments.core.errors import InputError, Problem
from judgments.core.files.text import Text, too_long

FIX_THE_JSON = "Check its quotes, commas and brackets."

_CHUNK_CHARACTERS = 256 * 1024
# A value that was merely cut by the end of the buffer fails within this distance of it.
_LONGEST_TOKEN = 16

# Only finds where a value ends, so it converts no numbers.
_scan = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).raw_decode
_NOT_SPACE = re.compile(r"\S")


def too_deep(line: int) -> Problem:
    return Problem(f"The JSON is nested deeper than the limit of {sizes.MAX_NESTING}.", "Flatten it.", line)


class Values:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._window = ""
        self._at = 0
        self._line = 1

    def in_sequence(self) -> Iterator[tuple[int, str]]:
        while self.next_character():
            yield self._line, self._value()

    def of_array(self) -> Iterator[tuple[int, str]]:
        yield from self.elements()
        if self.next_character():
            cause = "More text follows the end of the JSON array."
            raise InputError(Problem(cause, "Give one array of objects, or one object a line.", self._line))

    def of_lists_at(self, path: str) -> Iterator[tuple[int, str]]:
        """The elements of the list at this path, in each of the text's documents."""
        while self.next_character():
            line = self._line
            if not (yield from self._elements_at(path)):
                remedy = "Choose the list that holds the rows (--rows PATH)."
                raise InputError(Problem(f"There is no list at “{path[:200]}”.", remedy, line))

    def _elements_at(self, path: str) -> Generator[tuple[int, str], None, bool]:
        """Returns whether there is such a list."""
        start, is_found = self.next_character(), False
        if start == "[" and not path:
            yield from self.elements()
            return True
        if start not in ("{", "[") or not path or path.count(".") > sizes.MAX_NESTING:
            self.skip_value()
            return False
        for key in self.members():
            if f"{path}.".startswith(f"{key}."):
                is_found |= yield from self._elements_at(path[len(key) + 1 :])
            else:
                self.skip_value()
        return is_found

    def elements(self) -> Iterator[tuple[int, str]]:
        return ((self._line, self._value()) for _ in self.members())

    def members(self) -> Iterator[str]:
        """The keys of the object, or positions of the array, that comes next. The caller reads each value."""
        kind, end = ("object", "}") if self._skip("{") else ("array", "]")
        if kind == "array":
            self._skip("[")
        position = 0
        while self.next_character() not in (end, ""):
            yield self._key() if kind == "object" else str(position)
            position += 1
            if not self._skip(","):
                break
        if not self._skip(end):
            cause = f"The JSON {kind} has neither a comma nor its closing bracket here."
            raise InputError(Problem(cause, "Add it, and check that the file is complete.", self._line))

    def skip_value(self) -> None:
        """Member by member, since the whole may be longer than a row."""
        if self.next_character() not in ("{", "["):
            self._value()
            return
        for _ in self.members():
            self._value()

    def _key(self) -> str:
        key = self._value()
        if not key.startswith('"') or not self._skip(":"):
            raise InputError(Problem("This is not valid JSON: a key is expected.", FIX_THE_JSON, self._line))
        self.next_character()
        return str(_scan(key)[0])

    def _skip(self, character: str) -> bool:
        if found := self.next_character() == character:
            self._at += 1
        return found

    def next_character(self) -> str:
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
                raise InputError(too_deep(self._line)) from None
            except json.JSONDecodeError as error:
                is_cut = "Unterminated" in error.msg or error.pos > len(self._window) - _LONGEST_TOKEN
                line = self._line + self._window.count("\n", self._at, error.pos)
                if not (is_cut and self._read_more()):
                    cause = f"This is not valid JSON: {error.msg.removesuffix(' starting at').lower()}."
                    raise InputError(Problem(cause, FIX_THE_JSON, line)) from None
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
