"""A run as a file. The large formats go out batch by batch, in flat memory."""

import codecs
import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from benchmarks.reports.case_lists import rows_of
from benchmarks.reports.charts import chart
from benchmarks.reports.documents import ScoredItem
from benchmarks.reports.layout import CHART_CAPTIONS, Row, report_layout
from benchmarks.reports.one_case import describe_record
from benchmarks.reports.report import report_of
from benchmarks.results.frames import Results
from benchmarks.results.loading import results_of
from benchmarks.results.reading import judged, note_look, read, rule_for
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Batch, Run, Sheet
from benchmarks.runs.records import rebuild_old_sheets
from benchmarks.runs.sheets import Tables
from judgments.core.backends.base import BackendSpec
from judgments.core.cases import Case, as_text

CSV_COLUMNS = [
    *["backend", "id", "repeat", "scenario", "split", "group", "kind", "key", "input", "expected", "answer"],
    *["outcome", "score", "probability", "false_approval", "false_block", "failure", "latency_ms", "model"],
    *["run", "dataset_sha256", "stand_in", "automated"],
]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEGATIVE = re.compile(r"-\d+(\.\d+)?")


def as_json(run: Run, selection: Selection) -> Iterator[bytes]:
    yield msgspec.json.format(msgspec.json.encode(report_of(run, selection)), indent=2) + b"\n"


def as_jsonl(run: Run, selection: Selection) -> Iterator[bytes]:
    """One line a decision record, with its case, its items, and every request and raw reply."""
    for batch, results in _stored(run, selection):
        cases, items, _ = _judged(run, selection, batch, results)
        by_case = defaultdict(list)
        for item in items:
            by_case[item["position"]].append(
                {name: value for name, value in item.items() if name != "position"}
            )
        provenance = _provenance(run, results.spec)
        lines = [
            provenance
            | msgspec.to_builtins(cases[record.position])
            | describe_record(run, record)
            | {"items": by_case[record.position]}
            for record in batch.records()
            if record.position in cases
        ]
        yield msgspec.json.Encoder().encode_lines(lines)


def as_csv(run: Run, selection: Selection) -> Iterator[bytes]:
    """One row a scored item."""
    # Without the mark, Excel reads UTF-8 in the system's old code page.
    yield codecs.BOM_UTF8 + _csv_lines([CSV_COLUMNS])
    for batch, results in chain(_stored(run, selection), _derived(run)):
        cases, items, calls = _judged(run, selection, batch, results)
        rows, provenance = [], _provenance(run, results.spec)
        for item in items:
            case, call = cases[item["position"]], calls[item["position"]]
            known = {"id": case.id, "group": case.group, "input": case.input, "expected": item["gold"]}
            row = {**provenance, **item, **known, **call}
            rows.append([_cell(row[column]) for column in CSV_COLUMNS])
        yield _csv_lines(rows)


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


def _stored(run: Run, selection: Selection) -> Iterator[tuple[Batch, Results]]:
    note_look(run, selection)
    rebuild_old_sheets(run)
    batches = Batch.objects.filter(backend__run=run, done__gt=0).select_related("backend")
    for batch in batches.order_by("backend", "pk"):
        sheet = Sheet.objects.values_list(*Tables._fields).get(batch=batch)
        yield batch, results_of(run, batch.backend.spec, [sheet])


def _derived(run: Run) -> Iterator[tuple[Batch, Results]]:
    """A panel or a cascade has no batches, so it goes out in those of its first member."""
    for derived in run.derived_backends.all():
        results = read(run).frames.by_backend[derived.name]
        batches = Batch.objects.filter(backend__run=run, backend__name=derived.recipe.members[0], done__gt=0)
        for batch in batches.order_by("pk"):
            yield batch, replace(results, calls=_part(results.calls, batch), items=_part(results.items, batch))


def _part(frame: pd.DataFrame, batch: Batch) -> pd.DataFrame:
    first, last = frame["case"].searchsorted([batch.start, batch.stop])
    stretch = frame[first:last]
    return stretch[stretch["repeat"] == batch.repeat]


def _judged(
    run: Run, selection: Selection, batch: Batch, results: Results
) -> tuple[dict[int, Case], list[ScoredItem], dict[int, Row]]:
    """A batch's selected cases, their judged items and their calls."""
    results, kinds = results.within(selection), selection.kinds_in(run, every_kind=True)
    items = judged(results, kinds, rule_for(run, results, selection))
    columns = [results.calls[name].tolist() for name in ("case", "failure", "elapsed_ms", "model")]
    by_position = {
        position: {"failure": failure, "latency_ms": elapsed_ms, "model": model}
        for position, failure, elapsed_ms, model in zip(*columns, strict=True)
    }
    cases = run.dataset.cases_between(batch.start, batch.stop, run.options.split)
    return {position: cases[position] for position in by_position}, rows_of(items), by_position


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
    return "" if value is None or value != value else as_text(value)


def _csv_lines(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _static_text(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")
