"""Decisions as columns. A report reads these in place of a million rows of JSON."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import pyarrow as pa
from msgspec.structs import astuple

from judgments.core.areas.base import Area
from judgments.core.cases import Case, digest
from judgments.core.decisions import Decision
from judgments.core.workflows import timings, workflow_measures

# Raise this when a column changes, or how an area scores. Older sheets are then rebuilt as they are read.
SHEET_VERSION = 1

# Text is dictionary-encoded, which spares a report from hashing millions of strings.
_TEXT, _REAL, _WHOLE = pa.dictionary(pa.int32(), pa.string()), pa.float64(), pa.int64()
_PLACE = {"case": pa.int32(), "repeat": pa.int32(), "scenario": _TEXT, "split": _TEXT, "group": _WHOLE}

USAGE = ("requests", "with_usage", "input_tokens", "output_tokens", "cached_tokens")

CALLS = pa.schema(
    _PLACE
    | {"elapsed_ms": _REAL, "end_to_end_ms": _REAL, "model": _TEXT, "failure": _TEXT}
    | dict.fromkeys(USAGE, _WHOLE)
)
# `item` is the same for one item of one case in every pass, backend and run.
ITEMS = pa.schema(
    _PLACE
    | {"item": _WHOLE, "kind": _TEXT, "key": _TEXT, "gold": _TEXT, "status": _TEXT, "answer": _TEXT}
    | {"score": _REAL, "probability": _REAL, "brier": _REAL}
)
MEASURES = pa.schema(_PLACE | {"name": _TEXT, "count": _REAL, "out_of": _REAL})


class Finished(NamedTuple):
    position: int
    case: Case
    decision: Decision


class Hashes:
    """Those of a stretch of cases. They are the same for every backend, so backends can share them."""

    def __init__(self) -> None:
        # By position, and by position, kind and key.
        self.groups: dict[int, int] = {}
        self.items: dict[tuple[int, str, str], int] = {}


class Tables(NamedTuple):
    calls: pa.Table
    items: pa.Table
    measures: pa.Table

    @classmethod
    def empty(cls) -> Self:
        return cls(_table([], CALLS), _table([], ITEMS), _table([], MEASURES))

    @classmethod
    def of(
        cls,
        area: Area,
        finished: Iterable[Finished],
        repeat: int,
        *,
        is_baseline: bool,
        hashes: Hashes | None = None,
    ) -> Self:
        calls, items, measures = [], [], []
        hashes = hashes or Hashes()
        for position, case, decision in finished:
            if (group := hashes.groups.get(position)) is None:
                group = hashes.groups[position] = case.group_key()
            place = (position, repeat, case.scenario, case.split, group)
            calls.append(place + _call(decision))
            for item in area.baseline(case) if is_baseline else area.items(case, decision.replies):
                if (number := hashes.items.get(name := (position, item.kind, item.key))) is None:
                    number = hashes.items[name] = digest([case.id, group, item.kind, item.key])
                answer = (item.status, item.answer, item.score, item.probability, item.brier)
                items.append(place + (number, item.kind, item.key, item.gold) + answer)  # noqa: RUF005
            own = area.measures(case, None if is_baseline else decision.replies)
            for measure in own + workflow_measures(case, decision):
                measures.append((*place, measure.name, measure.count, measure.out_of))
        return cls(_table(calls, CALLS), _table(items, ITEMS), _table(measures, MEASURES))

    @classmethod
    def decode(cls, streams: Iterable[bytes | memoryview]) -> Self:
        return cls(*(pa.ipc.open_stream(stream).read_all() for stream in streams))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*(pa.concat_tables(tables) for tables in zip(cls.empty(), *parts, strict=True)))

    def encode(self) -> dict[str, bytes]:
        return {name: _stream(table) for name, table in self._asdict().items()}


def _call(decision: Decision) -> tuple[Any, ...]:
    failure, usages = decision.failure, decision.usages
    tokens = astuple(usage) if usages and (usage := decision.usage) else (0, 0, 0)
    reason = failure.reason if failure else None
    return (*timings(decision), decision.model, reason, decision.requests, len(usages), *tokens)


def _table(rows: list[Any], schema: pa.Schema) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.table(columns, schema=schema)


def _stream(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks().sort_by("case"))
    return bytes(sink.getvalue())
