"""Telling a file's format, and reading it row by row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import PurePath
from typing import IO, Any

import msgspec

from judgments.core.errors import InputError, Problem, Problems, Reject
from judgments.core.files import inner_lists
from judgments.core.files.inner_lists import InnerList
from judgments.core.files.json_rows import json_rows
from judgments.core.files.options import USUAL, FileOptions
from judgments.core.files.tables import table_rows
from judgments.core.files.text import WRONG_ENCODING, Text, require_utf8

Row = dict[str, Any]

_OLD_OR_LOCKED_WORKBOOK = b"\xd0\xcf\x11\xe0"


class Format(Enum):
    JSON = auto()
    YAML = auto()
    TABLE = auto()
    WORKBOOK = auto()
    PARQUET = auto()


@dataclass(frozen=True)
class File:
    """A seekable file of rows, and what its owner says about it.

    The libraries for workbooks and Parquet are large, so they are imported only when such a file is read.
    """

    name: str
    stream: IO[bytes]
    options: FileOptions = USUAL

    def read_with(self, **changes: Any) -> "File":
        return replace(self, options=msgspec.structs.replace(self.options, **changes))

    @cached_property
    def format(self) -> Format:
        self.stream.seek(0)
        signature = self.stream.read(4)
        if signature == _OLD_OR_LOCKED_WORKBOOK:
            cause = "This is an old Excel workbook, or one with a password."
            raise InputError(Problem(cause, "Save it as .xlsx without a password, or as CSV."))
        if binary := {b"PK\3\4": Format.WORKBOOK, b"PAR1": Format.PARQUET}.get(signature):
            return binary
        head, extension = self.text().head.lstrip(), self._extension
        if extension in (".yaml", ".yml"):
            return Format.YAML
        starts = ('{"', '[{"') if extension in (".csv", ".tsv") else ("{", "[")
        if extension in (".json", ".jsonl", ".ndjson") or head.startswith(starts):
            return Format.JSON
        return Format.YAML if self.options.rows and extension not in (".csv", ".tsv") else Format.TABLE

    @property
    def is_table(self) -> bool:
        """Whether it has a header, and every value is text."""
        return self.format in (Format.TABLE, Format.WORKBOOK)

    def rows(self, reject: Reject | None = None) -> Iterator[tuple[int, Row]]:
        """Each good row after the line on which it starts, in flat memory.

        Each bad row is passed to `reject`; without it, they are raised together after the last good row.
        A fault that leaves the rest of the file unreadable is always raised.
        """
        return self._rows(_stopping_at_encoding(reject)) if reject else self._rows_then_problems()

    @cached_property
    def sheets(self) -> list[str]:
        if self.format is not Format.WORKBOOK:
            return []
        from judgments.core.files.workbooks import sheet_names

        return sheet_names(self.stream)

    @cached_property
    def inner_lists(self) -> list[InnerList]:
        """If the file is one JSON or YAML document, the lists in it that could be its rows, longest first."""
        if self.format not in (Format.JSON, Format.YAML) or self._extension in (".jsonl", ".ndjson"):
            return []
        return inner_lists.find(self.text(), is_yaml=self.format is Format.YAML)

    def _rows(self, reject: Reject) -> Iterator[tuple[int, Row]]:
        options = self.options
        if self.format is Format.WORKBOOK:
            from judgments.core.files.workbooks import workbook_rows

            return workbook_rows(self.stream, reject, options)
        if self.format is Format.PARQUET:
            from judgments.core.files.parquet import parquet_rows

            return parquet_rows(self.stream)
        text = self.text()
        require_utf8(text.head, line=1)
        if self.format is Format.TABLE:
            return table_rows(text, reject, no_header=options.no_header, is_tsv=self._extension == ".tsv")
        if self.format is Format.YAML:
            return inner_lists.yaml_rows(text, reject, options.rows)
        return json_rows(text, reject, options.rows)

    def _rows_then_problems(self) -> Iterator[tuple[int, Row]]:
        rejected = Problems()
        try:
            yield from self.rows(rejected.add)
        except InputError as error:
            rejected.add(*(problem for problem in error.problems if problem not in rejected.found))
        rejected.raise_if_any()

    @property
    def _extension(self) -> str:
        return PurePath(self.name.lower().removesuffix(".gz")).suffix

    def text(self, max_bytes: int | None = None) -> Text:
        return Text(_Cursor(self.stream), self.options.encoding, max_bytes)


class _Cursor:
    """Its own place in a shared stream, so that one reading of a file does not disturb another."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._position = stream, 0

    def read(self, size: int, /) -> bytes:
        self._stream.seek(self._position)
        data = self._stream.read(size)
        self._position += len(data)
        return data


def _stopping_at_encoding(reject: Reject) -> Reject:
    """A wrong encoding is a fault of the whole file, and is said once."""

    def reject_or_stop(problem: Problem) -> None:
        if problem.cause == WRONG_ENCODING.cause:
            raise InputError(problem)
        reject(problem)

    return reject_or_stop
