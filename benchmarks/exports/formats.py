"""A run as a file. The large formats go out batch by batch, in flat memory."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from django.template.loader import render_to_string

from benchmarks.reports.charts import chart
from benchmarks.reports.layout import CHART_CAPTIONS, Row, report_layout
from benchmarks.reports.report import report_of
from benchmarks.results.frames import Results, decision_numbers
from benchmarks.results.loading import results_of
from benchmarks.results.outcomes import Outcome
from benchmarks.results.reading import judged, note_look, read, rule_for
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Batch, Run, Sheet
from benchmarks.runs.records import rebuild_old_sheets
from benchmarks.runs.sheets import Tables
from judgments.core.backends.base import BackendSpec
from judgments.core.cases import as_text
from judgments.core.errors import InputError

CSV_COLUMNS = [
    *["backend", "id", "repeat", "scenario", "split", "group", "kind", "key", "input", "expected", "answer"],
    *["outcome", "score", "probability", "false_approval", "false_block", "failure", "latency_ms", "model"],
    *["run", "dataset_sha256", "stand_in", "automated"],
]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEGATIVE = re.compile(r"-\d+(\.\d+)?")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
# Judging a frame has a fixed cost, which many batches share.
SHEET_BYTES_JUDGED_AT_ONCE = 2_000_000
DERIVED_BATCHES_JUDGED_AT_ONCE = 20

_RECORD_COLUMNS = ("status", "reason", "elapsed_ms", "model", "input_tokens", "output_tokens", "replies")
_ITEM_FIELDS = [
    *["repeat", "scenario", "split", "kind", "key", "gold", "answer", "leaning", "automated", "score"],
    *["probability", "false_approval", "false_block", "outcome"],
]
# What a case's page shows of an item and a record, as structures: they are several times quicker to make.
_Item = msgspec.defstruct("_Item", _ITEM_FIELDS, gc=False)
_Record = msgspec.defstruct("_Record", ["repeat", "variation", *_RECORD_COLUMNS, "items"], gc=False)
_encode = msgspec.json.Encoder().encode


def as_json(run: Run, selection: Selection) -> Iterator[bytes]:
    yield msgspec.json.format(msgspec.json.encode(report_of(run, selection)), indent=2) + b"\n"


def as_jsonl(run: Run, selection: Selection) -> Iterator[bytes]:
    """One line a decision record, with its case, its items, and every request and raw reply."""
    for batches, results in _stored(run, selection):
        results, items = _judged(run, selection, results)
        columns = _named(items)
        values = [_each_distinct(columns[name], list, None) for name in _ITEM_FIELDS]
        provenance = _encode(_provenance(run, results.spec))[:-1]
        for batch in batches:
            rows = _rows_in(batch, items)
            by_position: dict[int, list[Any]] = {at: [] for at in _positions(results.calls, batch)}
            made = map(_Item, *(column[rows].tolist() for column in values))
            for position, item in zip(_positions(items, batch), made, strict=True):
                by_position[position].append(item)
            yield b"".join(_json_lines(run, batch, provenance, by_position))


def _json_lines(run: Run, batch: Batch, provenance: bytes, items: dict[int, list[Any]]) -> Iterator[bytes]:
    """Each joins the fields of three objects. Cases and replies are stored as JSON, and go out unread."""
    stored = run.dataset.stored_cases().filter(position__gte=batch.start, position__lt=batch.stop)
    cases, number = dict(stored.values_list("position", "content")), batch.repeat
    variation = run.options.passes[number] if number >= run.options.repeats else "repeat"
    records = batch.records().values_list("position", *_RECORD_COLUMNS)
    for at, status, reason, elapsed_ms, model, read_tokens, written_tokens, replies in records:
        if at in items:
            facts = (status, reason or None, elapsed_ms, model or None, read_tokens, written_tokens)
            record = _encode(_Record(number, variation, *facts, msgspec.Raw(replies), items[at]))
            yield b"%b,%b,%b\n" % (provenance, cases[at][1:-1].encode(), record[1:])


def as_csv(run: Run, selection: Selection) -> Iterator[bytes]:
    """One row a scored item."""
    # Without the mark, Excel reads UTF-8 in the system's old code page.
    yield codecs.BOM_UTF8 + _csv_lines([CSV_COLUMNS])
    for batches, results in chain(_stored(run, selection), _derived(run)):
        results, items = _judged(run, selection, results)
        of_items = _item_cells(items, results.calls)
        of_run = {name: repeat(_cell(value)) for name, value in _provenance(run, results.spec).items()}
        for batch in batches:
            rows, stored = _rows_in(batch, items), run.dataset.cases_between(batch.start, batch.stop)
            cases = [stored[position] for position in _positions(items, batch)]
            columns: dict[str, Iterable[str]] = {
                **of_run,
                **{name: cells[rows].tolist() for name, cells in of_items.items()},
                "id": [_cell(case.id) for case in cases],
                "group": [_cell(case.group) for case in cases],
                "input": [_cell(case.input) for case in cases],
            }
            yield _csv_lines(zip(*(columns[name] for name in CSV_COLUMNS), strict=False))


def as_html(run: Run, selection: Selection) -> Iterator[bytes]:
    """The comparison page as one file that asks no server for anything."""
    readout = read(run, selection)
    context = report_layout(run, selection, with_links=False) | {
        "charts": [(caption, chart(readout, name)) for name, caption in CHART_CAPTIONS.items()],
    }
    yield render_to_string("reports/export.html", context).encode()


FORMATS: dict[str, tuple[str, Callable[[Run, Selection], Iterator[bytes]]]] = {
    "json": ("application/json", as_json),
    "jsonl": ("application/jsonl", as_jsonl),
    "csv": ("text/csv; charset=utf-8", as_csv),
    "html": ("text/html; charset=utf-8", as_html),
}


def _stored(run: Run, selection: Selection) -> Iterator[tuple[list[Batch], Results]]:
    note_look(run, selection)
    rebuild_old_sheets(run)
    for backend in run.backends.all():
        waiting = list(backend.batch_set.filter(done__gt=0).order_by("-pk"))
        while waiting:
            batches, sheets, size = [], [], 0
            while waiting and size < SHEET_BYTES_JUDGED_AT_ONCE:
                batches.append(waiting.pop())
                sheets.append(Sheet.objects.values_list(*Tables._fields).get(batch=batches[-1]))
                size += sum(map(len, sheets[-1]))
            yield batches, results_of(run, backend.spec, sheets)
    _require_still_there(run)


def _derived(run: Run) -> Iterator[tuple[list[Batch], Results]]:
    """A panel or a cascade has no batches, so it goes out in those of its first member."""
    for derived in run.derived_backends.all():
        results = read(run).frames.by_backend[derived.name]
        of_member = Batch.objects.filter(backend__run=run, backend__name=derived.recipe.members[0], done__gt=0)
        every = list(of_member.order_by("pk"))
        for first in range(0, len(every), DERIVED_BATCHES_JUDGED_AT_ONCE):
            batches = every[first : first + DERIVED_BATCHES_JUDGED_AT_ONCE]
            calls, items = _part(results.calls, batches), _part(results.items, batches)
            yield batches, replace(results, calls=calls, items=items)
    _require_still_there(run)


def _require_still_there(run: Run) -> None:
    """A file that lacks rows must not end as if it were whole."""
    if not Run.objects.filter(pk=run.pk).exists():
        raise InputError(f"{run} was deleted while it was being exported.")


def _rows_in(batch: Batch, frame: pd.DataFrame) -> Any:
    first, last = frame["case"].to_numpy().searchsorted([batch.start, batch.stop])
    return first + np.flatnonzero(frame["repeat"].to_numpy()[first:last] == batch.repeat)


def _part(frame: pd.DataFrame, batches: list[Batch]) -> pd.DataFrame:
    return frame.take(np.sort(np.concatenate([_rows_in(batch, frame) for batch in batches])))


def _judged(run: Run, selection: Selection, results: Results) -> tuple[Results, pd.DataFrame]:
    """The selected results, and their judged items."""
    results, kinds = results.within(selection), selection.kinds_in(run, every_kind=True)
    return results, judged(results, kinds, rule_for(run, results, selection))


def _positions(frame: pd.DataFrame, batch: Batch) -> list[int]:
    positions: list[int] = frame["case"].to_numpy()[_rows_in(batch, frame)].tolist()
    return positions


def _named(items: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns of judged items, under the names that they go out by."""
    outcomes = pd.Categorical.from_codes(items["outcome"], [outcome.name.lower() for outcome in Outcome])
    return {name: items[name] for name in _ITEM_FIELDS} | {
        "answer": items["decided"],
        "outcome": pd.Series(outcomes),
    }


def _item_cells(items: pd.DataFrame, calls: pd.DataFrame) -> dict[str, Any]:
    """By column of the CSV, an array with the text of each item's cell."""
    calls = calls.take(decision_numbers(calls).searchsorted(decision_numbers(items)))
    of_calls = {"failure": calls["failure"], "latency_ms": calls["elapsed_ms"], "model": calls["model"]}
    columns = _named(items) | of_calls | {"expected": items["gold"]}
    return {name: _each_distinct(columns[name], _cells, "") for name in CSV_COLUMNS if name in columns}


def _each_distinct(column: pd.Series, written: Callable[[list[Any]], list[Any]], missing: str | None) -> Any:
    """An array of plain values, in which each distinct one was worked on once."""
    # A missing value has the code -1, which picks the last.
    codes, distinct = pd.factorize(column)
    return np.array([*written(distinct.tolist()), missing], dtype=object)[codes]


def _cells(values: list[Any]) -> list[str]:
    if values and isinstance(values[0], float):
        return as_text(values)[1:-1].split(",")
    return list(map(_cell, values))


def _provenance(run: Run, spec: BackendSpec) -> Row:
    stand_in = "synthetic" if spec.is_synthetic else "example" if run.is_example else None
    return {
        "run": str(run.pk),
        "dataset_sha256": run.dataset.sha256,
        "backend": spec.name,
        "stand_in": stand_in,
    }


def _cell(value: Any) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    if value is None:
        return ""
    text = as_text(value)
    if isinstance(value, str) and text.startswith(FORMULA_STARTS) and not NEGATIVE.fullmatch(text):
        text = f"'{text}"
    # Quoted here, once for each distinct value, since the `csv` module would look through every cell.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _csv_lines(rows: Iterable[Sequence[str]]) -> bytes:
    return "\r\n".join([*map(",".join, rows), ""]).encode()
