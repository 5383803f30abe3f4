"""Decisions as columns. A report reads these in place of a million rows of JSON."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import pyarrow as pa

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


class Tables(NamedTuple):
    calls: pa.Table
    items: pa.Table
    measures: pa.Table

    @classmethod
    def empty(cls) -> Self:
        return cls(_table([], CALLS), _table([], ITEMS), _table([], MEASURES))

    @classmethod
    def of(cls, area: Area, finished: Iterable[Finished], repeat: int, *, is_baseline: bool) -> Self:
        calls, items, measures = [], [], []
        for position, case, decision in finished:
            group = case.group_key()
            place = (position, repeat, case.scenario, case.split, group)
            calls.append(place + _call(decision))
            for item in area.baseline(case) if is_baseline else area.items(case, decision.replies):
                identity = (digest([case.id, group, item.kind, item.key]), item.kind, item.key, item.gold)
                answer = (item.status.value, item.answer, item.score, item.probability, item.brier)
                items.append(place + identity + answer)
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
    return (
        *timings(decision),
        decision.model,
        failure.reason if failure else None,
        decision.requests,
        len(usages),
        sum(usage.input_tokens for usage in usages),
        sum(usage.output_tokens for usage in usages),
        sum(usage.cached_tokens for usage in usages),
    )


def _table(rows: list[Any], schema: pa.Schema) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.table(columns, schema=schema)


def _stream(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks().sort_by("case"))
    return bytes(sink.getvalue())
