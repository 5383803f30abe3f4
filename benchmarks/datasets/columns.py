"""Which columns of a user's file, whether it holds cases or results, its fields are read from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from judgments.core.errors import Problem

# By field, under the file's own spelling of each column or path.
ColumnMapping = dict[str, list[str]]
# By field, as a user wrote them.
GivenMapping = Mapping[str, str | Sequence[str]]


class Offer(NamedTuple):
    """One way to settle a doubt: a field of the form, its value, and the words beside its box."""

    option: str
    value: str
    title: str


@dataclass(frozen=True)
class Doubt(Problem):
    """What only the file's owner can settle. A preview shows it as a question."""

    offers: tuple[Offer, ...] = ()


def unused(columns: Sequence[str], mapping: ColumnMapping) -> list[str]:
    """A column counts as used if a path leads into it."""
    paths = {column for found in mapping.values() for column in found}
    used = paths | {path[:end] for path in paths for end, mark in enumerate(path) if mark == "."}
    return [column for column in columns if column not in used]


def choose(field: str) -> str:
    return f"Choose its column (--map {field}=COLUMN)."


def listed(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(f"“{name[:60]}”" for name in names[:most]) + (" and more" if len(names) > most else "")
