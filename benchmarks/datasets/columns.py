"""The columns of a user's file, whether it holds cases or results, and the fields that are read from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any, NamedTuple

from judgments.core import sizes
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.files.columns import find_column
from judgments.core.files.rows import read_rows

# By field, under the file's own spelling of each column.
ColumnMapping = dict[str, list[str]]
# By field, as a user wrote them.
GivenMapping = Mapping[str, str | Sequence[str]]

SAMPLE_ROWS = 1_000
_SHOWN_COLUMNS = 200


class File(NamedTuple):
    name: str
    # Seekable.
    stream: IO[bytes]


@dataclass
class Sample:
    is_table: bool
    first_row: dict[str, Any]
    # Each column, with its first value.
    columns: dict[str, Any]

    def add(self, row: dict[str, Any]) -> None:
        self.first_row = self.first_row or row
        for column, value in row.items():
            if self.columns.get(column) in (None, ""):
                self.columns[column] = value
        if len(self.columns) > sizes.MAX_COLUMNS:
            cause = f"The rows have more than the limit of {sizes.MAX_COLUMNS:,} different keys."
            raise InputError(Problem(cause, "Move the keys that vary into the input."))


def sample_of(
    stream: IO[bytes], filename: str, *, if_empty: Problem, json_rows: int | None = SAMPLE_ROWS
) -> Sample:
    """What the first rows show. JSON rows may differ in their keys, so a caller can ask for more of those."""
    stream.seek(0)
    problems = Problems()
    rows = read_rows(stream, filename, problems.add)
    sample = Sample(rows.is_table, {}, {})
    for _, row in islice(rows, SAMPLE_ROWS if rows.is_table else json_rows):
        sample.add(row)
    if not sample.columns:
        problems.raise_if_any()
        raise InputError(if_empty)
    return sample


def as_spelt_in(columns: Sequence[str], given: GivenMapping) -> ColumnMapping:
    mapping = {}
    for field, wanted in given.items():
        names = [wanted] if isinstance(wanted, str) else wanted
        found = [column for name in names if name for column in _named(name, columns, field)]
        mapping[field] = list(dict.fromkeys(found))
    return mapping


def unused(columns: Sequence[str], mapping: ColumnMapping) -> list[str]:
    used = {column for found in mapping.values() for column in found}
    return [column for column in columns if column not in used]


def role_rows(columns: Mapping[str, Any], mapping: ColumnMapping) -> list[tuple[str, Any, str | None]]:
    """Each column with its first value and its field."""
    roles = {column: field for field, found in mapping.items() for column in found}
    return [(column, value, roles.get(column)) for column, value in islice(columns.items(), _SHOWN_COLUMNS)]


def choose(field: str) -> str:
    return f"Choose its column (--map {field}=COLUMN)."


def listed(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(f"“{name[:60]}”" for name in names[:most]) + (" and more" if len(names) > most else "")


def _named(name: str, columns: Sequence[str], field: str) -> list[str]:
    if (column := find_column(name, columns)) is not None:
        return [column]
    if "," in name:
        return [column for part in name.split(",") for column in _named(part, columns, field)]
    remedy = f"The columns are {listed(columns)}."
    raise InputError(Problem(f"There is no column “{name}”.", remedy, field=field))
