"""The part of `evalsite.compare` that needs the store."""

import io
import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec
import pandas as pd
from msgspec.structs import asdict, replace

from benchmarks.datasets.mapping import FIELDS
from benchmarks.reports.case_lists import rows_of
from benchmarks.reports.documents import Report
from benchmarks.reports.findings import cautions, headline
from benchmarks.reports.report import report_of
from benchmarks.results.reading import judged, read
from benchmarks.runs import control
from benchmarks.runs.comparing import Comparison, read_definition
from benchmarks.runs.models import Run
from benchmarks.runs.options import RunOptions
from benchmarks.runs.work import work_to_the_end
from judgments.backends.resolve import resolve_spec
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.function import function_spec
from judgments.core.backends.specs import checked_name
from judgments.core.definition_files import parse_definition
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.files.columns import parse_mapping
from judgments.core.thresholds import Thresholds

OPTIONS = [name for name in RunOptions.__struct_fields__ if name not in ("thresholds", "mode")]


class ReportWithItems(Report, kw_only=True):
    # A row for each backend and scored item.
    items: pd.DataFrame

    def __repr__(self) -> str:
        return "\n".join([f"Run {self.run}: {headline(self)}", *cautions(self)])


def comparison_of(definition: Any, backends: Any, reuse: Any, options: dict[str, Any]) -> Comparison:
    thresholds = Thresholds.parse(options.pop("threshold", None), options.pop("band", None))
    if unknown := options.keys() - OPTIONS:
        raise InputError(f"There is no option “{min(unknown)}”. Use threshold, band, {', '.join(OPTIONS)}.")
    if isinstance(backends, Mapping):
        specs = [_spec(backend, checked_name(name)) for name, backend in backends.items()]
    else:
        specs = [_spec(backend) for backend in _listed(backends)]
    source = None if reuse is None else Run.numbered(str(getattr(reuse, "run", reuse)))
    return Comparison(
        [*map(_definition, _listed(definition))], specs, options | {"thresholds": thresholds}, source
    )


def run_to_the_end(
    comparison: Comparison,
    cases: Any,
    name: str | None,
    columns: Mapping[str, str | Sequence[str]],
    is_interrupted: threading.Event,
) -> ReportWithItems:
    pairs = [f"{field}={column}" for field, given in columns.items() for column in _listed(given)]
    with _as_file(cases) as (file, filename):
        run = comparison.launch(file, filename, name=name, mapping=parse_mapping(pairs, FIELDS))
    work_to_the_end(run, should_stop=is_interrupted.is_set)
    control.cancel(run)
    return ReportWithItems(**asdict(report_of(run)), items=_items(run))


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _definition(given: Any) -> Definition:
    if isinstance(given, str | os.PathLike):
        return read_definition(os.fspath(given))
    return parse_definition(_as_json(given).decode(), "definition")


def _spec(backend: Any, name: str | None = None) -> BackendSpec:
    if isinstance(backend, str):
        spec = resolve_spec(backend)
        return replace(spec, name=name or spec.name)
    if not callable(backend):
        raise InputError(f"A backend is a SPEC or a function, and not a {type(backend).__name__}.")
    own_name = getattr(backend, "__name__", type(backend).__name__)
    name = name or re.sub(r"\W", "", own_name)[:60]
    model = f"{backend.__module__}:{getattr(backend, '__qualname__', own_name)}"
    is_importable = hasattr(backend, "__code__") and not hasattr(backend, "__self__") and "<" not in model
    # Two lambdas, or the methods of two objects, are told apart by the names that they were given.
    return replace(function_spec(backend, model if is_importable else f"{model} ({name})"), name=name)


@contextmanager
def _as_file(cases: Any) -> Iterator[tuple[IO[bytes], str]]:
    if isinstance(cases, str | os.PathLike):
        if not (path := Path(cases)).is_file():
            raise InputError(f"There is no file “{path}”.")
        with path.open("rb") as file:
            yield file, path.name
        return
    if isinstance(cases, pd.DataFrame):
        # A column of whole numbers with a gap holds floats, and 2.0 is not the label 2.
        frame = cases.convert_dtypes().astype(object)
        cases = frame.where(frame.notna(), None).rename(columns=str).to_dict("records")
    rows = (dict(zip(("input", "expected"), row, strict=True)) if _is_pair(row) else row for row in cases)
    yield io.BytesIO(b"\n".join(map(_as_json, rows))), "cases.jsonl"


def _is_pair(row: Any) -> bool:
    return isinstance(row, tuple) and len(row) == 2


def _as_json(value: Any) -> bytes:
    return msgspec.json.encode(value, enc_hook=_plain)


def _plain(value: Any) -> Any:
    for method in ("tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise InputError(f"Cases and definitions hold what JSON can, and a {type(value).__name__} is not that.")


def _items(run: Run) -> pd.DataFrame:
    readout = read(run)
    cases = run.dataset.cases_between(0, run.dataset.case_count, run.options.split)
    parts = []
    for name, results in readout.frames.by_backend.items():
        rows = pd.DataFrame(rows_of(judged(results, run.definition.area.kinds, readout.rule(name))))
        if not rows.empty:
            calls = results.calls[["case", "repeat", "failure", "elapsed_ms", "model"]]
            calls = calls.set_axis(["position", "repeat", "failure", "latency_ms", "model"], axis="columns")
            parts.append(rows.merge(calls, how="left").assign(backend=name))
    if not parts:
        return pd.DataFrame()
    items = pd.concat(parts, ignore_index=True).rename(columns={"gold": "expected"})
    own = [cases[position] for position in items["position"].tolist()]
    items = items.assign(id=[case.id for case in own], input=[case.input for case in own])
    first = ["backend", "id", "input", "expected", "answer", "outcome", "score"]
    return items[[*first, *items.columns.drop(first)]]
