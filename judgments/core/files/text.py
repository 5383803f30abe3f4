"""From bytes, perhaps gzipped, to text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

from judgments.core import sizes
from judgments.core.errors import InputError, Problem
from judgments.core.files.options import UTF_8

_GZIP_SIGNATURE = b"\x1f\x8b"
_BUFFER_BYTES = 256 * 1024
_HEAD_CHARACTERS = 64 * 1024

_SAVE_AS_UTF8 = "Save the file as UTF-8 (in Excel: “CSV UTF-8”)"
WRONG_ENCODING = Problem(
    "The text is not in the encoding that it is read in, which is UTF-8 unless you name another.",
    f"{_SAVE_AS_UTF8}, or name its encoding (--encoding cp1252, for example).",
)


class TooLargeError(InputError):
    pass


class Stream(Protocol):
    """An open binary file, an upload or the body of a request."""

    def read(self, size: int, /) -> bytes: ...


class Text:
    """A file's text, read once. `head` is its beginning, from which the format can be told."""

    def __init__(self, stream: Stream, encoding: str = UTF_8, max_bytes: int | None = None) -> None:
        data = io.BufferedReader(_Limited(stream, max_bytes), _BUFFER_BYTES)
        if data.peek().startswith(_GZIP_SIGNATURE):
            data = io.BufferedReader(_Limited(gzip.GzipFile(fileobj=data), max_bytes), _BUFFER_BYTES)
        try:
            # Bytes that do not decode become lone surrogates, so that they can be refused by line.
            self._rest = io.TextIOWrapper(data, encoding=encoding, errors="surrogateescape", newline="")
        except (LookupError, ValueError):
            remedy = "Name one such as cp1252, utf-16 or gb18030."
            raise InputError(Problem(f"There is no encoding called “{encoding[:40]}”.", remedy)) from None
        with _decoding():
            head = self._rest.read(_HEAD_CHARACTERS) + self._rest.readline(sizes.MAX_ROW_CHARACTERS + 1)
        self.head = head.removeprefix("\ufeff")
        self._head = io.StringIO(self.head, newline="")
        if "\0" in self.head[:8]:
            remedy = f"{_SAVE_AS_UTF8}, or name its encoding (--encoding utf-16)."
            raise InputError(Problem("The file is not UTF-8 text; it may be UTF-16.", remedy))

    def read(self, size: int) -> str:
        text = self._head.read(size)
        with _decoding():
            return text + self._rest.read(size - len(text))

    def lines(self) -> Iterator[str]:
        """With their line ends. Only CR and LF end a line."""
        number, longest = 0, sizes.MAX_ROW_CHARACTERS
        with _decoding():
            for part in (self._head, self._rest):
                while line := part.readline(longest + 1):
                    number += 1
                    if len(line) > longest:
                        raise InputError(too_long(number))
                    yield line


@contextmanager
def _decoding() -> Iterator[None]:
    """Some faults in encodings of several bytes cannot be put off until their line is known."""
    try:
        yield
    except UnicodeError:
        raise InputError(WRONG_ENCODING) from None


def read_text(stream: Stream, name: str) -> str:
    """A whole document, such as a definition, with LF for every line end."""
    text = Text(stream).read(sizes.MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > sizes.MAX_DOCUMENT_CHARACTERS:
        cause = f"{name} is longer than the limit of {sizes.MAX_DOCUMENT_CHARACTERS:,} characters."
        raise InputError(Problem(cause, "Check that it is the right file, or shorten it."))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    require_utf8(
        text, line=1, problem=Problem("The text is in another encoding than UTF-8.", f"{_SAVE_AS_UTF8}.")
    )
    return text


def require_utf8(text: str, line: int, problem: Problem = WRONG_ENCODING) -> None:
    """`line` is where the text starts."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        line += text.count("\n", 0, error.start)
        raise InputError(replace(problem, line=line)) from None


def too_long(line: int) -> Problem:
    cause = f"The row is longer than the limit of {sizes.MAX_ROW_CHARACTERS:,} characters."
    return Problem(cause, "Shorten it, and check that each row has a line of its own.", line)


class _Limited(io.RawIOBase):
    def __init__(self, stream: Stream, limit: int | None) -> None:
        self._stream, self._limit = stream, limit
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except (gzip.BadGzipFile, zlib.error, EOFError):
            raise InputError(Problem("The gzip file is damaged or cut short.", "Pack it again.")) from None
        self._size += len(data)
        require_size(self._size, self._limit)
        buffer[: len(data)] = data
        return len(data)


def require_size(size: int, limit: int | None = None) -> None:
    if size > (limit := limit or sizes.MAX_FILE_BYTES):
        cause = f"The file holds more than the limit of {limit / 1024**3:g} GiB once it is unpacked."
        raise TooLargeError(Problem(cause, "Divide it into smaller files."))


def check_empty_rows(empty: int, line: int) -> None:
    """A few empty lines between rows are usual, and so is the empty rest of a sheet."""
    if empty > sizes.MAX_EMPTY_ROWS + 3 * (line - empty):
        cause = f"The file has more than the limit of {sizes.MAX_EMPTY_ROWS:,} empty lines."
        raise InputError(Problem(cause, "Remove them.", line))
