"""Telling a file's format, and reading it row by row."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from judgments.core.errors import InputError, Problems, Reject
from judgments.core.files.json_rows import json_rows
from judgments.core.files.tables import table_rows
from judgments.core.files.text import Stream, Text


class Rows(Iterator[tuple[int, dict[str, Any]]]):
    """Each good row, after the line on which it starts. If `is_table`, every value is text."""

    def __init__(self, rows: Iterator[tuple[int, dict[str, Any]]], *, is_table: bool) -> None:
        self._rows = rows
        self.is_table = is_table

    def __next__(self) -> tuple[int, dict[str, Any]]:
        return next(self._rows)


def read_rows(stream: Stream, name: str, reject: Reject | None = None) -> Rows:
    """Read a file of any size in flat memory.

    Each bad row is passed to `reject`; without it, they are raised together after the last good row.
    A fault that leaves the rest of the file unreadable is always raised.
    """
    text = Text(stream)
    is_table = _is_table(text.head.lstrip(), name)
    read = table_rows if is_table else json_rows
    if reject is not None:
        return Rows(read(text, reject), is_table=is_table)

    def rows_then_problems() -> Iterator[tuple[int, dict[str, Any]]]:
        rejected = Problems()
        try:
            yield from read(text, rejected.add)
        except InputError as error:
            rejected.add(*(problem for problem in error.problems if problem not in rejected.found))
        rejected.raise_if_any()

    return Rows(rows_then_problems(), is_table=is_table)


def _is_table(head: str, name: str) -> bool:
    extension = PurePath(name.lower().removesuffix(".gz")).suffix
    if extension in (".json", ".jsonl", ".ndjson"):
        return False
    if extension in (".csv", ".tsv"):
        return not head.startswith(('{"', '[{"'))
    return not head.startswith(("{", "["))
