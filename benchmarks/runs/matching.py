"""Which case of one dataset version is which case of another."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import msgspec

from benchmarks.datasets.models import DatasetVersion
from judgments.core import sizes
from judgments.core.cases import Case
from judgments.storage import in_pages

_NULL = msgspec.Raw(b"null")

_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE old (position INTEGER PRIMARY KEY, id, input, gold, split);
    CREATE TABLE new (position INTEGER PRIMARY KEY, id, input, gold, split);
    CREATE TABLE pairs (new INTEGER PRIMARY KEY, old UNIQUE, is_same);
"""
_PAIR_THE_EQUAL = """
    INSERT INTO pairs SELECT n.position, o.position, TRUE
    FROM new AS n JOIN old AS o ON n.id = o.id AND n.input IS o.input
"""
# Of the unpaired cases that share a key, the first old one goes with the first new one, and so on.
_PAIR_THE_REST = """
    INSERT INTO pairs SELECT n.position, o.position, IFNULL(n.input = o.input, TRUE)
    FROM ({new}) AS n JOIN ({old}) AS o USING (key, turn)
"""
_UNPAIRED = """
    SELECT position, input, {key} AS key, ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY position) AS turn
    FROM {side} WHERE key IS NOT NULL AND position NOT IN (SELECT {side} FROM pairs)
"""
_KEPT = """
    SELECT o.*, n.* FROM pairs JOIN old AS o ON old = o.position JOIN new AS n ON new = n.position WHERE is_same
"""


class Outline(NamedTuple):
    """Enough of a case to find it again. Its hashes hold within this process only."""

    # These two are None where the case came without one, as imported results may.
    id: int | None
    input: int | None
    gold: int
    split: str | None

    @classmethod
    def of(cls, case: Case) -> "Outline":
        return _outline(msgspec.json.encode(case), has_input=True)


class Matching:
    """By id and input, then by input alone, then by id alone. No old case stands for two new ones.

    It lives in a temporary database, so that memory stays flat.
    """

    def __init__(self, old: Iterable[Outline], new: Iterable[Outline]) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_TABLES)
        weakref.finalize(self, self._database.close)
        left = min(self._add("old", old), self._add("new", new))
        left -= self._database.execute(_PAIR_THE_EQUAL).rowcount
        for key in ("input", "id") if left else ():
            sides = {side: _UNPAIRED.format(side=side, key=key) for side in ("old", "new")}
            self._database.execute(_PAIR_THE_REST.format(**sides))

    @classmethod
    def between(cls, old: DatasetVersion, new: DatasetVersion) -> Self:
        return cls(outlines(old), outlines(new))

    def positions(self, start: int, stop: int) -> dict[int, int]:
        """From these positions among the new cases to those among the old."""
        query = "SELECT new, old FROM pairs WHERE new >= ? AND new < ?"
        return dict(self._database.execute(query, [start, stop]))

    def same_cases(self, start: int = 0, stop: int = sizes.MAX_CASES) -> dict[int, int]:
        """Likewise, but not where only the id is the same and the input is known to differ."""
        query = "SELECT new, old FROM pairs WHERE new >= ? AND new < ? AND is_same"
        return dict(self._database.execute(query, [start, stop]))

    def kept(self) -> Iterator[tuple[int, int, Outline, Outline]]:
        """Each of the same cases: its old position and its new one, and how it was and is."""
        for row in self._database.execute(_KEPT):
            yield row[0], row[5], Outline(*row[1:5]), Outline(*row[6:])

    def _add(self, side: str, cases: Iterable[Outline]) -> int:
        rows = ((position, *case) for position, case in enumerate(cases))
        return self._database.executemany(f"INSERT INTO {side} VALUES (?, ?, ?, ?, ?)", rows).rowcount


def outlines(dataset: DatasetVersion) -> Iterator[Outline]:
    """In the order of positions."""
    contents = in_pages(dataset.stored_cases().values_list("content", flat=True), by="position")
    has_inputs = dataset.has_inputs
    return (_outline(content, has_input=has_inputs) for content in contents)


class _Undecoded(msgspec.Struct):
    input: msgspec.Raw
    id: str = ""
    expected: msgspec.Raw = _NULL
    task: msgspec.Raw = _NULL
    split: str | None = None


_read = msgspec.json.Decoder(_Undecoded).decode


def _outline(content: str | bytes, *, has_input: bool) -> Outline:
    case = _read(content)
    input = hash(bytes(case.input)) if has_input and case.input != _NULL else None
    gold = hash((bytes(case.expected), bytes(case.task)))
    return Outline(hash(case.id) if case.id else None, input, gold, case.split)
