"""Rows from a sheet of an Excel workbook, with every cell as text."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

from openpyxl import Workbook, load_workbook

from judgments.core import sizes
from judgments.core.errors import InputError, Problem, Reject
from judgments.core.files.columns import find_column
from judgments.core.files.headers import MAX_TITLES, Cells, filled, named_rows, usual_names_in
from judgments.core.files.options import FileOptions
from judgments.core.files.text import require_size, too_long

# Sheets are streamed, and pictures are never read. Texts are held in memory, and the rest as trees.
_MAX_TEXT_BYTES = 256 * 1024**2
_MAX_TREE_BYTES = 16 * 1024**2
# Real sheets unpack to about 10 to 30 times their size.
_MAX_UNPACKING_RATIO = 100
# A format of nothing but zeros and fixed text, such as 000 or "T-"0000.
_FORMAT_PART = re.compile(r'0|"[^"]*"|\\.|[- ]')
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")


def sheet_names(stream: IO[bytes]) -> list[str]:
    """Those that are shown and not empty."""
    with _opened(stream) as workbook:
        return _filled_sheets(workbook)


def workbook_rows(
    stream: IO[bytes], reject: Reject, options: FileOptions
) -> Iterator[tuple[int, dict[str, Any]]]:
    return named_rows(
        filled(_records(stream, options.sheet)), reject, no_header=options.no_header, is_grid=True
    )


def _records(stream: IO[bytes], wanted: str) -> Iterator[Cells]:
    with _opened(stream) as workbook:
        names = [find_column(wanted, workbook.sheetnames)] if wanted else _likely_sheets(workbook)
        if None in names or len(names) > 1:
            sheets = ", ".join(f"“{name}”" for name in workbook.sheetnames[:20])
            cause = f"There is no sheet “{wanted}”." if wanted else "The workbook has several sheets."
            raise InputError(Problem(cause, f"Choose one of {sheets} (--sheet NAME).", field="sheet"))
        for name in filter(None, names):
            yield from _sheet_records(workbook[name])


def _likely_sheets(workbook: Workbook) -> list[str]:
    """Those with a header of usual names, which notes lack; or else all."""

    def has_usual_header(name: str) -> bool:
        first_rows = islice(filled(_sheet_records(workbook[name])), MAX_TITLES + 1)
        return any(usual_names_in(row.cells) > 1 for row in first_rows)

    names = _filled_sheets(workbook)
    return list(filter(has_usual_header, names)) or names


def _filled_sheets(workbook: Workbook) -> list[str]:
    shown = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    return [sheet.title for sheet in shown if any(filled(_sheet_records(sheet)))]


def _sheet_records(sheet: Any) -> Iterator[Cells]:
    # Some programs state a size that is too small, and rows beyond it would be lost.
    sheet.reset_dimensions()
    for line, row in enumerate(sheet.iter_rows(), start=1):
        cells = ["" if cell.value is None else _as_shown(cell) for cell in row]
        if sum(map(len, cells)) > sizes.MAX_ROW_CHARACTERS:
            raise InputError(too_long(line))
        yield Cells(line, cells)


def _as_shown(cell: Any) -> str:
    """As Excel shows it, except that nothing is rounded and dates are written as in ISO 8601."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() and "h" not in cell.number_format.lower() else value)
    if not isinstance(value, int | float):
        return str(value)
    if cell.number_format.endswith("%"):
        return f"{value * 100:.15g}%"
    return _in_format(int(value), cell.number_format) if value % 1 == 0 else f"{value:.15g}"


def _in_format(number: int, number_format: str) -> str:
    parts = _FORMAT_PART.findall(number_format)
    if number < 0 or "0" not in parts or "".join(parts) != number_format:
        return str(number)
    digits = list(str(number).zfill(parts.count("0")))
    # The first zero takes the digits for which the format has no place.
    surplus = len(digits) - parts.count("0") + 1
    digits[:surplus] = ["".join(digits[:surplus])]
    return "".join(digits.pop(0) if part == "0" else part.removeprefix("\\").strip('"') for part in parts)


@contextmanager
def _opened(stream: IO[bytes]) -> Iterator[Workbook]:
    try:
        _check_unpacked_sizes(zipfile.ZipFile(stream).infolist())
        with closing(load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as workbook:
            yield workbook
    except InputError:
        raise
    except Exception as error:
        # The library has no error of its own: a damaged part ends in whatever its parser raises.
        cause = "The file is a damaged workbook, or an archive of another kind."
        raise InputError(Problem(cause, "Save it again as .xlsx or CSV, or unpack it.")) from error


def _check_unpacked_sizes(parts: list[zipfile.ZipInfo]) -> None:
    require_size(sum(part.file_size for part in parts))
    for part in parts:
        name, limit = part.filename.lower(), part.compress_size * _MAX_UNPACKING_RATIO
        if "sharedstrings" in name:
            limit = min(limit, _MAX_TEXT_BYTES)
        elif not re.search("/(worksheets|media|embeddings|pivotcache)/|calcchain", name):
            limit = 0
        if part.file_size > (limit := max(limit, _MAX_TREE_BYTES)):
            cause = f"The workbook's part {name[:80]} unpacks to more than its limit of {limit // 1024**2} MiB."
            raise InputError(Problem(cause, "Save the sheet as CSV."))
