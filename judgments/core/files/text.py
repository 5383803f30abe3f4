"""From bytes, perhaps gzipped, to text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any, Protocol

from judgments.core import sizes
from judgments.core.errors import InputError, Problem

_GZIP_SIGNATURE = b"\x1f\x8b"
_BUFFER_BYTES = 256 * 1024
_HEAD_CHARACTERS = 64 * 1024

SAVE_AS_UTF8 = "Save the file with the encoding UTF-8 (in Excel: “CSV UTF-8”)."


class Stream(Protocol):
    """An open binary file, an upload or the body of a request."""

    def read(self, size: int, /) -> bytes: ...


class Text:
    """A file's text, read once. `head` is its beginning, from which the format can be told."""

    def __init__(self, stream: Stream) -> None:
        data = io.BufferedReader(_Limited(stream), _BUFFER_BYTES)
        if data.peek().startswith(_GZIP_SIGNATURE):
            data = io.BufferedReader(_Limited(gzip.GzipFile(fileobj=data)), _BUFFER_BYTES)
        # Bytes that are not UTF-8 become lone surrogates, so that they can be refused by line.
        self._rest = io.TextIOWrapper(data, encoding="utf-8-sig", errors="surrogateescape", newline="")
        self.head = self._rest.read(_HEAD_CHARACTERS) + self._rest.readline(sizes.MAX_ROW_CHARACTERS + 1)
        self._head = io.StringIO(self.head, newline="")
        if "\0" in self.head[:8]:
            cause = "The file is not UTF-8 text; it may be a workbook, an archive or UTF-16."
            raise InputError(Problem(cause, SAVE_AS_UTF8))

    def read(self, size: int) -> str:
        text = self._head.read(size)
        return text + self._rest.read(size - len(text))

    def lines(self) -> Iterator[str]:
        """With their line ends. Only CR and LF end a line."""
        number, longest = 0, sizes.MAX_ROW_CHARACTERS
        for part in (self._head, self._rest):
            while line := part.readline(longest + 1):
                number += 1
                if len(line) > longest:
                    raise InputError(too_long(number))
                yield line


def read_text(stream: Stream, name: str) -> str:
    """A whole document, such as a definition, with LF for every line end."""
    text = Text(stream).read(sizes.MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > sizes.MAX_DOCUMENT_CHARACTERS:
        cause = f"{name} is longer than the limit of {sizes.MAX_DOCUMENT_CHARACTERS:,} characters."
        raise InputError(Problem(cause, "Check that it is the right file, or shorten it."))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    require_utf8(text, line=1)
    return text


def require_utf8(text: str, line: int) -> None:
    """`line` is where the text starts."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        line += text.count("\n", 0, error.start)
        raise InputError(Problem("The text is in another encoding than UTF-8.", SAVE_AS_UTF8, line)) from None


def too_long(line: int) -> Problem:
    cause = f"The row is longer than the limit of {sizes.MAX_ROW_CHARACTERS:,} characters."
    return Problem(cause, "Shorten it, and check that each row has a line of its own.", line)


class _Limited(io.RawIOBase):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except (gzip.BadGzipFile, zlib.error, EOFError):
            raise InputError(Problem("The gzip file is damaged or cut short.", "Pack it again.")) from None
        self._size += len(data)
        require_size(self._size)
        buffer[: len(data)] = data
        return len(data)


def require_size(size: int) -> None:
    if size > sizes.MAX_FILE_BYTES:
        cause = f"The file holds more than the limit of {sizes.MAX_FILE_BYTES / 1024**3:g} GiB."
        raise InputError(Problem(cause, "Divide it into smaller files."))
