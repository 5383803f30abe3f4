"""Where a table's rows wait while it is read: a temporary database, so that memory stays flat."""

import sqlite3
import weakref
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import msgspec

from benchmarks.imports.rows import Result
from judgments.core.cases import Case

_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -16000;
    CREATE TABLE cases (position INTEGER PRIMARY KEY, identity UNIQUE, content, passes);
    CREATE TABLE results (stretch, pass, content);
    CREATE INDEX results_by_place ON results (stretch, pass);
    CREATE TABLE counts (name PRIMARY KEY, count) WITHOUT ROWID;
"""

_pack_case, _unpack_case = msgspec.json.Encoder().encode, msgspec.json.Decoder(Case).decode
_pack_results = msgspec.msgpack.Encoder().encode
_unpack_results = msgspec.msgpack.Decoder(dict[int, Result]).decode


class Entry(msgspec.Struct, gc=False):
    position: int
    case: Case
    # One bit for each pass, that is a backend in one repeat, that has answered it.
    passes: int = 0


class Shelf:
    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_TABLES)
        weakref.finalize(self, self._database.close)

    def entries(self, identities: Collection[str]) -> dict[str, Entry]:
        rows = self._among("SELECT identity, position, content, passes FROM cases WHERE identity", identities)
        return {name: Entry(at, _unpack_case(case), int(passes, 16)) for name, at, case, passes in rows}

    def put_entries(self, entries: Mapping[str, Entry]) -> None:
        rows = [
            (each.position, name, _pack_case(each.case), hex(each.passes)) for name, each in entries.items()
        ]
        change = "DO UPDATE SET content = excluded.content, passes = excluded.passes"
        self._database.executemany(
            f"INSERT INTO cases VALUES (?, ?, ?, ?) ON CONFLICT (position) {change}", rows
        )

    def cases(self) -> Iterator[Case]:
        rows = self._database.execute("SELECT content FROM cases ORDER BY position")
        return (_unpack_case(content) for (content,) in rows)

    def put_results(self, blocks: Mapping[tuple[int, int], dict[int, Result]]) -> None:
        """By stretch and pass, then by position."""
        rows = [(*place, _pack_results(results)) for place, results in blocks.items()]
        self._database.executemany("INSERT INTO results VALUES (?, ?, ?)", rows)

    def results(self, stretch: int, number: int) -> dict[int, Result]:
        query, found = "SELECT content FROM results WHERE stretch = ? AND pass = ?", {}
        for (content,) in self._database.execute(query, [stretch, number]):
            found.update(_unpack_results(content))
        return found

    def count(self, names: list[str]) -> list[int]:
        """For each name, how often it has come so far, this time included."""
        counts = Counter(dict(self._among("SELECT name, count FROM counts WHERE name", set(names))))
        so_far = []
        for name in names:
            counts[name] += 1
            so_far.append(counts[name])
        self._database.executemany("INSERT OR REPLACE INTO counts VALUES (?, ?)", counts.items())
        return so_far

    def _among(self, query: str, values: Collection[str]) -> Iterable[Any]:
        return self._database.execute(f"{query} IN ({','.join('?' * len(values))})", list(values))
