"""A run as a file. The large formats go out batch by batch, in flat memory."""

import codecs
import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from benchmarks.reports.case_lists import rows_of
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
from judgments.core.cases import Case, as_text
from judgments.core.errors import InputError

CSV_COLUMNS = [
    *["backend", "id", "repeat", "scenario", "split", "group", "kind", "key", "input", "expected", "answer"],
    *["outcome", "score", "probability", "false_approval", "false_block", "failure", "latency_ms", "model"],
    *["run", "dataset_sha256", "stand_in", "automated"],
]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEGATIVE = re.compile(r"-\d+(\.\d+)?")
# Judging a frame has a fixed cost, which many batches share.
SHEET_BYTES_JUDGED_AT_ONCE = 2_000_000
DERIVED_BATCHES_JUDGED_AT_ONCE = 20

_RECORD_COLUMNS = ("status", "reason", "elapsed_ms", "model", "input_tokens", "output_tokens", "replies")


def as_json(run: Run, selection: Selection) -> Iterator[bytes]:
    yield msgspec.json.format(msgspec.json.encode(report_of(run, selection)), indent=2) + b"\n"


def as_jsonl(run: Run, selection: Selection) -> Iterator[bytes]:
    """One line a decision record, with its case, its items, and every request and raw reply."""
    for batches, results in _stored(run, selection):
        results, items = _judged(run, selection, results)
        by_decision: dict[tuple[int, int], list[Any]] = defaultdict(list)
        for item in rows_of(items):
            by_decision[item.pop("position"), item["repeat"]].append(item)  # type: ignore[misc]
        provenance = _provenance(run, results.spec)
        for batch in batches:
            records = list(batch.records().values_list("position", *_RECORD_COLUMNS))
            cases = msgspec.to_builtins(_cases(run, batch))
            selected = set(results.calls["case"].to_numpy()[_rows_in(batch, results.calls)].tolist())
            variation = run.options.passes[batch.repeat] if batch.repeat >= run.options.repeats else "repeat"
            lines = [
                {
                    **provenance,
                    **cases[position],
                    "repeat": batch.repeat,
                    "variation": variation,
                    "status": status,
                    "reason": reason or None,
                    "elapsed_ms": elapsed_ms,
                    "model": model or None,
                    "input_tokens": input_tokens,
                    "output_tokens": output_tokens,
                    "replies": msgspec.Raw(replies),
                    "items": by_decision[position, batch.repeat],
                }
                for position, status, reason, elapsed_ms, model, input_tokens, output_tokens, replies in records
                if position in selected
            ]
            yield msgspec.json.Encoder().encode_lines(lines)


def as_csv(run: Run, selection: Selection) -> Iterator[bytes]:
    """One row a scored item."""
    # Without the mark, Excel reads UTF-8 in the system's old code page.
    yield codecs.BOM_UTF8 + _csv_lines([CSV_COLUMNS])
    for batches, results in chain(_stored(run, selection), _derived(run)):
        results, items = _judged(run, selection, results)
        of_items = _item_cells(items, results.calls)
        of_run = {name: repeat(_cell(value)) for name, value in _provenance(run, results.spec).items()}
        for batch in batches:
            rows, stored = _rows_in(batch, items), _cases(run, batch)
            cases = [stored[position] for position in items["case"].to_numpy()[rows].tolist()]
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
        "stylesheet": _static_text("evalsite.css"),
        "scripts": [_static_text("plotly/plotly.min.js"), _static_text("charts.js")],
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


def _cases(run: Run, batch: Batch) -> dict[int, Case]:
    return run.dataset.cases_between(batch.start, batch.stop, run.options.split)


def _item_cells(items: pd.DataFrame, calls: pd.DataFrame) -> dict[str, Any]:
    """By column of the CSV, an array with the text of each item's cell."""
    calls = calls.take(decision_numbers(calls).searchsorted(decision_numbers(items)))
    outcomes = pd.Categorical.from_codes(items["outcome"], [outcome.name.lower() for outcome in Outcome])
    renamed = {"expected": items["gold"], "answer": items["decided"], "outcome": pd.Series(outcomes)}
    of_calls = {"failure": calls["failure"], "latency_ms": calls["elapsed_ms"], "model": calls["model"]}
    as_named = {name: items[name] for name in CSV_COLUMNS if name in items and name != "group"}
    return {name: _cells(column) for name, column in (as_named | renamed | of_calls).items()}


def _cells(column: pd.Series) -> Any:
    """Each distinct value is written once. A missing one has the code -1, which picks the empty cell."""
    codes, distinct = pd.factorize(column)
    if column.dtype.kind == "f" and len(distinct):
        texts = as_text(distinct.tolist())[1:-1].split(",")
    else:
        texts = list(map(_cell, distinct.tolist()))
    return np.array([*texts, ""], dtype=object)[codes]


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
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) and not NEGATIVE.fullmatch(value) else value
    return "" if value is None else as_text(value)


def _csv_lines(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _static_text(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")
