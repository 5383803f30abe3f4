"""Rows from CSV and TSV, as spreadsheets save them and people type them."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from judgments.core import sizes
from judgments.core.errors import InputError, Problem, Reject
from judgments.core.files import headers
from judgments.core.files.headers import QUOTE_CELLS, TOO_WIDE, Cells, filled
from judgments.core.files.text import Text, require_utf8, too_long

# In order of preference: the rarer a character is in text, the more it means when it divides every row.
_SEPARATORS = "\t;,|"
_SAMPLE_CHARACTERS = 256 * 1024
_SAMPLE_RECORDS = 2_000
# A spreadsheet may pad a row with empty cells to this width.
_WIDEST_SHEET = 16_384

csv.field_size_limit(sizes.MAX_ROW_CHARACTERS)


class _Layout(NamedTuple):
    separator: str = ","
    # Of the header; 0 while it is unknown.
    width: int = 0
    has_spaces_after_separators: bool = False


def table_rows(
    text: Text, reject: Reject, *, no_header: bool, is_tsv: bool
) -> Iterator[tuple[int, dict[str, Any]]]:
    one_column = _Layout("\t") if is_tsv else _Layout()
    layout = _best_layout(text.head[:_SAMPLE_CHARACTERS], no_header) or one_column
    return headers.named_rows(filled(_records(text.lines(), layout, reject)), reject, no_header=no_header)


def _best_layout(head: str, no_header: bool) -> _Layout | None:
    """The separator that shows a header of usual names, or else makes most rows as wide as the header."""
    best, best_merit = None, (False, 0.0)
    for separator in _SEPARATORS:
        rows: list[Cells] = []
        with suppress(InputError):
            records = _records(io.StringIO(head, newline=""), _Layout(separator), lambda _: None)
            rows.extend(islice(filled(islice(records, _SAMPLE_RECORDS)), headers.FIRST_ROWS))
        if not rows:
            continue
        header, *body = (row.cells for row in rows[0 if no_header else headers.header_position(rows) :])
        fitting_share = (1 + sum(len(cells) == len(header) for cells in body)) / (1 + len(body))
        merit = headers.usual_names_in(header) > 1, fitting_share
        is_one_column = len(header) == 1 or (no_header and fitting_share <= 0.5)
        if merit > best_merit and not is_one_column:
            is_spaced = not no_header and headers.has_spaced_separators(header)
            best, best_merit = _Layout(separator, len(header), is_spaced), merit
    return best


def _records(lines: Iterator[str], layout: _Layout, reject: Reject) -> Iterator[Cells]:
    """What a record means depends only on its own lines and the header."""
    feed = _Feed(lines, layout.separator)
    spaces = layout.has_spaces_after_separators
    reader = csv.reader(feed, delimiter=layout.separator, skipinitialspace=spaces, strict=True)
    while True:
        feed.start_record()
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells is not None and len(feed.record) == 1 and not 0 < len(cells) < layout.width:
            yield Cells(feed.line, cells)
        else:
            yield from _doubtful_records(feed, cells, layout, reject)


def _doubtful_records(
    feed: "_Feed", cells: list[str] | None, layout: _Layout, reject: Reject
) -> Iterator[Cells]:
    """A quote may open a cell of several lines, or be part of a text that a program wrote without quoting.

    `cells` is the reading with quotes, or None if there is none.
    """
    unquoted = [line.rstrip("\r\n").split(layout.separator, _WIDEST_SHEET) for line in feed.record]
    is_row = [len(parts) == layout.width and bool(parts[0].strip()) for parts in unquoted if parts != [""]]
    if layout.separator == "\t":
        if sum(is_row) * 2 > len(is_row) or (cells is None and (len(unquoted) == 1 or not layout.width)):
            if len(unquoted) > 1 and cells is None:
                # The quote that ended this attempt may open a cell of its own.
                feed.give_back_last_line()
                unquoted.pop()
            yield from (Cells(line, parts) for line, parts in enumerate(unquoted, start=feed.line))
            return
    elif len(is_row) > 2 and all(is_row) and all(_is_plain(part) for parts in unquoted for part in parts[1:]):
        cause = f"A quote opens a cell here that takes in {len(is_row)} lines, each of which looks like a row."
        reject(Problem(cause, QUOTE_CELLS, feed.line))
        return
    if cells is None:
        reject(Problem("A quote in this row is not closed where its cell ends.", QUOTE_CELLS, feed.line))
    else:
        yield Cells(feed.line, cells)


def _is_plain(cell: str) -> bool:
    """Unlike what follows a comma in a sentence."""
    return bool(cell) and not cell.startswith(" ")


class _Feed(Iterator[str]):
    """Hands lines to the CSV reader, keeps those of the current record, and holds it to the limits."""

    def __init__(self, lines: Iterator[str], separator: str) -> None:
        self._lines, self._separator = lines, separator
        self._given_back: list[str] = []
        self._characters = self._cells = 0
        self.record: list[str] = []
        # Where the record starts.
        self.line = 1

    def start_record(self) -> None:
        self.line += len(self.record)
        self.record, self._characters, self._cells = [], 0, 0

    def give_back_last_line(self) -> None:
        self._given_back.append(self.record.pop())

    def __next__(self) -> str:
        line = self._given_back.pop() if self._given_back else next(self._lines)
        if not line.isascii():
            require_utf8(line, self.line + len(self.record))
        self._characters += len(line)
        if self._characters > _WIDEST_SHEET:
            self._check_long_record(line)
        self.record.append(line)
        return line

    def _check_long_record(self, line: str) -> None:
        if self._characters > sizes.MAX_ROW_CHARACTERS:
            if self._separator != "\t":
                raise InputError(replace(too_long(self.line), remedy="Shorten it, or close its quote."))
            self._given_back.append(line)
            raise csv.Error
        # Only the cells that are certain: those that end in a quote, and those before the first quote.
        self._cells += line.replace('""', "").count(f'"{self._separator}')
        if not self.record:
            self._cells += line.partition('"')[0].count(self._separator)
        if self._cells > _WIDEST_SHEET:
            raise InputError(replace(TOO_WIDE, line=self.line))
