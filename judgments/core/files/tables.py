"""Rows from CSV and TSV, as spreadsheets save them and people type them."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from judgments.core import sizes
from judgments.core.errors import InputError, Problem, Reject
from judgments.core.files.columns import loose_name
from judgments.core.files.text import Text, require_utf8

_SAMPLE_ROWS = 100
_MAX_TITLE_ROWS = 10
_QUOTE_CELLS = 'Put a cell that holds the separator or a quote in double quotes, and write " in it as "".'

csv.field_size_limit(sizes.MAX_ROW_CHARACTERS)


class _Dialect(NamedTuple):
    delimiter: str
    quotechar: str | None = '"'
    skipinitialspace: bool = False


# In order of preference.
_DIALECTS = [_Dialect(delimiter) for delimiter in ",;\t|"]


class _Record(NamedTuple):
    line: int
    cells: list[str]


class _Layout(NamedTuple):
    dialect: _Dialect
    header: _Record
    # How many of the first rows are as wide as the header, and whether that is all of them.
    fitting_rows: int = 0
    fits_all: bool = False

    def merit(self) -> tuple[bool, int, int]:
        return self.fits_all, self.fitting_rows, len(self.header.cells)


def table_rows(text: Text, reject: Reject) -> Iterator[tuple[int, dict[str, Any]]]:
    layout = _best_layout(text.head)
    names: list[str] = []
    for line, cells in _records(text.lines(), layout.dialect, reject):
        if not names:
            if layout.header.line <= line:
                names = _column_names(cells, line)
            continue
        try:
            row = _row(names, cells, line)
        except InputError as error:
            reject(error.problems[0])
        else:
            yield line, row


def _records(lines: Iterable[str], dialect: _Dialect, reject: Reject) -> Iterator[_Record]:
    """The rows that are not empty."""
    reader = csv.reader(lines, strict=True, **dialect._asdict())
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            reject(_unreadable(error, line))
        else:
            if any(map(str.strip, cells)):
                yield _Record(line, cells)


def _unreadable(error: csv.Error, line: int) -> Problem:
    if "field limit" in str(error):
        cause = f"A cell is longer than the limit of {sizes.MAX_ROW_CHARACTERS:,} characters."
        return Problem(cause, "Shorten it, or close the quote that opens it.", line)
    return Problem("A quote in this row is not closed where its cell ends.", _QUOTE_CELLS, line)


def _row(names: list[str], cells: list[str], line: int) -> dict[str, Any]:
    require_utf8("".join(cells), line)
    if len(cells) != len(names):
        if _width(cells) > len(names):
            cause = f"The row has {_width(cells)} cells, and the header has {len(names)}."
            raise InputError(Problem(cause, _QUOTE_CELLS, line))
        cells += [""] * (len(names) - len(cells))
    return dict(zip(names, cells, strict=False))


def _column_names(header: list[str], line: int) -> list[str]:
    require_utf8("".join(header), line)
    if _width(header) > sizes.MAX_COLUMNS:
        cause = f"The header has more than the limit of {sizes.MAX_COLUMNS:,} columns."
        raise InputError(Problem(cause, "Remove those that are not needed.", line))
    names = [cell.strip() or f"column {i}" for i, cell in enumerate(header[: _width(header)], start=1)]
    counts = Counter(map(loose_name, names))
    if repeated := next((name for name in names if counts[loose_name(name)] > 1), None):
        cause = f"Two columns are called “{repeated}”."
        raise InputError(Problem(cause, "Start the file with a header that names each column once.", line))
    return names


def _best_layout(head: str) -> _Layout:
    """The separator under which most rows are as wide as the header; one column if none fits."""
    layouts = [layout for dialect in _DIALECTS if (layout := _layout(head, dialect))]
    one_column = _Layout(_DIALECTS[0], _Record(1, []))
    return max(layouts, key=_Layout.merit, default=one_column)


def _layout(head: str, dialect: _Dialect) -> _Layout | None:
    faults: list[Problem] = []
    sample = list(islice(_records(io.StringIO(head, newline=""), dialect, faults.append), _SAMPLE_ROWS))
    if not sample:
        return None
    if dialect == _Dialect("\t") and faults and (faults[0].line or 0) < sample[-1].line:
        # Programs often write tab-separated text without any quoting.
        return _layout(head, _Dialect("\t", quotechar=None))
    [(usual_width, _)] = Counter(_width(cells) for _, cells in sample).most_common(1)
    titles = [_is_title(cells, usual_width) for _, cells in sample[:_MAX_TITLE_ROWS]]
    if all(titles):
        return None
    header, *body = sample[titles.index(False) :]
    fitting_rows = 1 + sum(len(cells) == len(header.cells) for _, cells in body)
    if titles[0] and fitting_rows <= max(len(body) / 2, titles.index(False)):
        # One column of text, in which this separator only happens to occur.
        return None
    if all(_has_spaced_separators(rows) for rows in ([header], body)):
        dialect = dialect._replace(skipinitialspace=True)
    return _Layout(dialect, header, fitting_rows, fitting_rows == len(sample) + len(faults))


def _has_spaced_separators(rows: list[_Record]) -> bool:
    spaced = [cell.startswith(" ") for _, cells in rows for cell in cells[1:] if cell]
    return sum(spaced) * 2 > len(spaced)


def _is_title(cells: list[str], usual_width: int) -> bool:
    width, filled = _width(cells), sum(1 for cell in cells if cell.strip())
    is_narrow = width <= max(1, usual_width // 2)
    return is_narrow or filled < width / 2


def _width(cells: list[str]) -> int:
    """Without the empty cells that spreadsheets add on the right."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width
