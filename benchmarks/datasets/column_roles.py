"""The table in which a person says what each column holds, on the previews of cases and of results."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from benchmarks.datasets.columns import ColumnMapping

SHOWN_COLUMNS = 200


def role_rows(columns: Mapping[str, Any], mapping: ColumnMapping) -> list[tuple[str, Any, str | None]]:
    """Each column with its first value and its field."""
    roles = {column: field for field, found in mapping.items() for column in found}
    return [(column, value, roles.get(column)) for column, value in islice(columns.items(), SHOWN_COLUMNS)]


def mapping_from_roles(
    roles: Sequence[str], columns: Sequence[str], *, fields: Collection[str], suggested: Iterable[str]
) -> ColumnMapping:
    """The form sends a role for each column, in the order of the columns.

    A suggested field that got no column was refused. Any other stays open for keys further down a JSON file.
    """
    mapping: ColumnMapping = {field: [] for field in suggested}
    for column, role in zip(columns, roles, strict=False):
        if role in fields:
            mapping.setdefault(role, []).append(column)
    return mapping
