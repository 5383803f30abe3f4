"""Finding the header among a table's first rows, and naming the cells below it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from judgments.core import sizes
from judgments.core.errors import InputError, Problem, Reject
from judgments.core.files.columns import loose_name
from judgments.core.files.text import check_empty_rows

QUOTE_CELLS = 'Put a cell that holds the separator or a quote in double quotes, and write " in it as "".'
TOO_WIDE = Problem(
    f"A row has more than the limit of {sizes.MAX_COLUMNS:,} columns.", "Remove those not needed."
)

# Up to nine rows of titles, the header and a few rows to compare it with.
MAX_TITLES = 9
FIRST_ROWS = 20
_USUAL_NAMES = set(
    "id input text prompt message label expected gold category intent answer prediction score probability "  # noqa: SIM905
    "backend model split scenario purpose status mode recommendation".split()
)


class Cells(NamedTuple):
    line: int
    cells: list[str]


def filled(records: Iterable[Cells]) -> Iterator[Cells]:
    empty = 0
    for record in records:
        if any(map(str.strip, record.cells)):
            yield record
        else:
            check_empty_rows(empty := empty + 1, record.line)


def named_rows(
    records: Iterator[Cells], reject: Reject, *, no_header: bool, is_grid: bool = False
) -> Iterator[tuple[int, dict[str, Any]]]:
    """In a grid, such as a sheet, no cell can slip into the next column, so rows may outgrow the header."""
    if not (first := list(islice(records, FIRST_ROWS))):
        return
    if no_header:
        header, body = Cells(first[0].line, [str(n + 1) for n in range(len(first[0].cells))]), first
    else:
        header, *body = first[header_position(first) :]
    names = _column_names(header)
    for line, cells in chain(body, records):
        if len(cells) == len(names):
            yield line, dict(zip(names, cells))  # noqa: B905
        elif not any(map(str.strip, cells[len(names) :])):
            yield line, dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=False))
        elif width_of(cells) > sizes.MAX_COLUMNS:
            raise InputError(TOO_WIDE)
        elif is_grid or len(cells) <= len(header.cells):
            unnamed = enumerate(cells[len(names) :], start=len(names) + 1)
            extra = {str(n) if no_header else f"column {n}": cell for n, cell in unnamed if cell.strip()}
            yield line, dict(zip(names, cells, strict=False)) | extra
        else:
            above = f"the {'first row' if no_header else 'header'} has {len(header.cells)}"
            reject(Problem(f"The row has {len(cells)} cells, and {above}.", QUOTE_CELLS, line))


def header_position(rows: Sequence[Cells]) -> int:
    """Where no row is plainly the header, it is the first, so that a doubt ends in a refusal."""
    candidates = rows[: MAX_TITLES + 1]
    for position, row in enumerate(candidates):
        if usual_names_in(row.cells) > 1:
            return position
    [(usual_width, _)] = Counter(width_of(row.cells) for row in rows).most_common(1)
    for position, row in enumerate(candidates):
        below = rows[position + 1] if position + 1 < len(rows) else None
        if below is None or not _may_be_title(row, below, usual_width):
            is_set_apart = position > 0 and row.line > rows[position - 1].line + 1
            return position if is_set_apart or _look_like_names(row.cells) else 0
    return 0


def usual_names_in(cells: list[str]) -> int:
    return len(
        _USUAL_NAMES.intersection(loose_name(cell) for cell in cells[: sizes.MAX_COLUMNS] if len(cell) < 30)
    )


def _may_be_title(row: Cells, below: Cells, usual_width: int) -> bool:
    width, count = width_of(row.cells), sum(1 for cell in row.cells if cell.strip())
    if usual_names_in(row.cells) and _look_like_names(row.cells):
        return False
    if (count == 1 < usual_width) or count < width / 2:
        return True
    has_gap_below = below.line > row.line + 1
    is_sentence = has_spaced_separators(row.cells) and not has_spaced_separators(below.cells)
    return (is_sentence and (has_gap_below or width != usual_width)) or (width < usual_width and has_gap_below)


def _look_like_names(cells: list[str]) -> bool:
    return not has_spaced_separators(cells) and not any(cell.strip().isdecimal() for cell in cells)


def has_spaced_separators(cells: list[str]) -> bool:
    spaced = [cell.startswith(" ") for cell in cells[1:] if cell]
    return sum(spaced) * 2 > len(spaced)


def _column_names(header: Cells) -> list[str]:
    if (width := width_of(header.cells)) > sizes.MAX_COLUMNS:
        raise InputError(TOO_WIDE)
    names = [cell.strip() or f"column {n}" for n, cell in enumerate(header.cells[:width], start=1)]
    counts = Counter(map(loose_name, names))
    if repeated := next((name for name in names if counts[loose_name(name)] > 1), None):
        remedy = "Name each column once, or say that the file has no header (--no-header)."
        raise InputError(Problem(f"Two columns are called “{repeated}”.", remedy, header.line))
    return names


def width_of(cells: list[str]) -> int:
    """Without the empty cells that spreadsheets add on the right."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width
