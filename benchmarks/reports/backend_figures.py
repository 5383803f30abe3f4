"""One backend's part of a report."""

from dataclasses import replace

import pandas as pd

from benchmarks.reports import pairs
from benchmarks.reports.figures import (
    Figures,
    call_figures,
    derivation,
    item_figures,
    measure_figures,
    score_figures,
    tally,
)
from benchmarks.reports.stability import stability
from benchmarks.results.frames import Results
from benchmarks.results.reading import Readout
from benchmarks.runs.models import Run, RunBackend, RunRecord
from judgments.core.backends.base import BackendSpec
from judgments.core.thresholds import Thresholds

# The worker's own delay is flagged once it could be a noticeable part of the measured latency.
NOTICEABLE_LAG_MS, NOTICEABLE_LAG_SHARE = 5, 0.1


def backend_figures(readout: Readout, name: str, scenarios: list[str]) -> Figures:
    results, items = readout.results(name), readout.items(name)
    kinds = readout.run.definition.area.kinds
    models = tally(results.calls["model"])
    return {
        **item_figures(items),
        **call_figures(results),
        "timed": int(results.calls["elapsed_ms"].count()),
        "failures": tally(results.calls["failure"]),
        "commonest_failure": _commonest_failure(readout.run, results),
        "protocol": results.spec.protocol,
        "synthetic": results.spec.is_synthetic,
        "derived": derivation(results),
        "region": results.spec.region,
        "requested_model": results.spec.model,
        "served_models": models,
        "model_changed": len(models) > 1,
        "scores": score_figures(items),
        "beyond_thresholds": _beyond_thresholds(items, results.spec, readout.rule(name).thresholds),
        "stability": stability(readout, name),
        "measures": measure_figures(results.measures),
        "kinds": {
            kind.name: item_figures(readout.of_kind(kind.name).items(name)) for kind in kinds if len(kinds) > 1
        },
        "scenarios": _by_scenario(items, results, scenarios),
    }


def standing(backend: RunBackend | None, figures: Figures) -> Figures:
    """How far the backend has come. Its figures count finished decisions only."""
    if backend is None:
        return {"pending": 0, "stopped_because": None, "worker_lag_ms": None, "worker_was_bottleneck": False}
    # A workflow times its own decisions; ours is the clock on the whole call.
    timed_by_us = figures["end_to_end_ms"]["p50"] or figures["latency_ms"]["p50"]
    p50 = None if backend.spec.is_synthetic else timed_by_us
    lag = backend.worker_lag_ms
    return {
        "pending": backend.total - backend.done,
        "stopped_because": backend.stopped_because or None,
        "worker_lag_ms": lag or None,
        "worker_was_bottleneck": p50 is not None and lag > max(NOTICEABLE_LAG_MS, NOTICEABLE_LAG_SHARE * p50),
    }


def _by_scenario(items: pd.DataFrame, results: Results, scenarios: list[str]) -> dict[str, Figures]:
    call_rows = pairs.rows_by_scenario(results.calls, scenarios)
    figures = {}
    for scenario, rows in pairs.rows_by_scenario(items, scenarios).items():
        calls = results.calls.iloc[call_rows[scenario]]
        figures[scenario] = item_figures(items.iloc[rows]) | call_figures(replace(results, calls=calls))
    return figures


def _beyond_thresholds(items: pd.DataFrame, spec: BackendSpec, given: Thresholds) -> int:
    """How many of a model's answers are enforced whatever thresholds were given, for want of a score."""
    if given == Thresholds() or spec.is_baseline or spec.is_derived:
        return 0
    return int((items["automated"] & items["score"].isna()).sum())


def _commonest_failure(run: Run, results: Results) -> str | None:
    """Its code, with what was said about it the first time."""
    if not (reason := next(iter(tally(results.calls["failure"])), None)):
        return None
    first = results.calls.loc[(results.calls["failure"] == reason).idxmax()]
    records = RunRecord.objects.filter(backend__in=run.backends.filter(name=results.spec.name))
    record = records.filter(position=first["case"], repeat=first["repeat"]).first()
    failure = record.decision.failure if record else None
    return f"{reason}: {failure.detail}" if failure and failure.detail else f"{reason}."
