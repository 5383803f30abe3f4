"""The report of a run: one plain document that pages, API, command and exports all draw from."""

from collections import Counter
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd

from benchmarks.calibration.held_out import note_look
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
from benchmarks.reports.frames import Frames, Results, frames_of, remembered
from benchmarks.reports.outcomes import judged
from benchmarks.reports.selection import Selection
from benchmarks.reports.stability import stability
from benchmarks.runs.models import Run, RunBackend, RunRecord
from benchmarks.runs.summary import summary_of
from judgments.core.backends.base import BackendSpec
from judgments.core.errors import InputError
from judgments.core.thresholds import Thresholds

Report = dict[str, Any]

# A breakdown lists the largest; any other can still be selected by name.
MAX_SCENARIOS = 100
# The worker's own delay is flagged once it could be a noticeable part of the measured latency.
NOTICEABLE_LAG_MS, NOTICEABLE_LAG_SHARE = 5, 0.1


def report_of(run: Run, selection: Selection | None = None) -> Report:
    selection = selection or Selection()
    frames = frames_of(run)
    selection.thresholds.require_use(has_band=run.definition.area.has_band)
    if run.is_complete:
        _check(frames, selection)
    figures = figures_of(frames, selection)
    note_look(frames, selection)
    parts = {part.name: part for part in run.backends.all()}
    return {
        **summary_of(run),
        "selection": {"scenario": selection.scenario, "split": selection.split, "kind": selection.kind},
        "thresholds": thresholds_in_force(run, selection),
        "fallback": selection.kinds_in(run)[0].fallback,
        "options": run.settings,
        **figures,
        "backends": {
            name: each | _standing(parts.get(name), each) for name, each in figures["backends"].items()
        },
    }


def largest_scenarios(frames: Frames) -> list[str]:
    sizes: Counter[str] = Counter()
    for results in frames.by_backend.values():
        sizes.update(tally(results.calls["scenario"]))
    return sorted(sorted(sizes, key=lambda name: (-sizes[name], name))[:MAX_SCENARIOS])


@remembered(keep=64)
def figures_of(frames: Frames, selection: Selection) -> Report:
    items = {name: judged(frames, name, selection) for name in frames.by_backend}
    scenarios = [] if selection.scenario else largest_scenarios(frames)
    answering = [name for name in items if pairs.has_answers(items[name])]
    matches = [pairs.match(a, items[a], b, items[b]) for a, b in combinations(answering, 2)]
    return {
        "backends": {name: _backend_figures(frames, name, items[name], selection, scenarios) for name in items},
        "pairs": pairs.overall(matches),
        "pairs_by_scenario": pairs.by_scenario(matches, scenarios),
        "scenarios_left_out": len(frames.scenarios) - len(scenarios) if scenarios else 0,
    }


def _backend_figures(
    frames: Frames, name: str, items: pd.DataFrame, selection: Selection, scenarios: list[str]
) -> Figures:
    results, kinds = frames.by_backend[name].within(selection), frames.run.definition.area.kinds
    item_rows, call_rows = (pairs.rows_by_scenario(frame, scenarios) for frame in (items, results.calls))
    models = tally(results.calls["model"])
    return {
        **item_figures(items),
        **call_figures(results),
        "timed": int(results.calls["elapsed_ms"].count()),
        "failures": tally(results.calls["failure"]),
        "commonest_failure": _commonest_failure(frames.run, results),
        "protocol": results.spec.protocol,
        "synthetic": results.spec.is_synthetic,
        "derived": derivation(results),
        "region": results.spec.region,
        "requested_model": results.spec.model,
        "served_models": models,
        "model_changed": len(models) > 1,
        "scores": score_figures(items),
        "beyond_thresholds": _beyond_thresholds(items, results.spec, selection.thresholds_in(frames.run)),
        "stability": stability(frames.run, results, selection),
        "measures": measure_figures(results.measures),
        "kinds": {
            kind.name: item_figures(judged(frames, name, replace(selection, kind=kind.name)))
            for kind in kinds
            if len(kinds) > 1
        },
        "scenarios": {
            scenario: item_figures(items.iloc[rows])
            | call_figures(replace(results, calls=results.calls.iloc[call_rows[scenario]]))
            for scenario, rows in item_rows.items()
        },
    }


def _beyond_thresholds(items: pd.DataFrame, spec: BackendSpec, given: Thresholds) -> int:
    """How many of a model's answers are enforced whatever thresholds were given, for want of a score."""
    if given == Thresholds() or spec.is_baseline or spec.is_derived:
        return 0
    return int((items["decided"].notna() & items["score"].isna()).sum())


def _commonest_failure(run: Run, results: Results) -> str | None:
    """Its code, with what was said about it the first time."""
    if not (reason := next(iter(tally(results.calls["failure"])), None)):
        return None
    first = results.calls.loc[(results.calls["failure"] == reason).idxmax()]
    records = RunRecord.objects.filter(backend__in=run.backends.filter(name=results.spec.name))
    record = records.filter(position=first["case"], repeat=first["repeat"]).first()
    failure = record.decision.failure if record else None
    return f"{reason}: {failure.detail}" if failure and failure.detail else f"{reason}."


def thresholds_in_force(run: Run, selection: Selection) -> dict[str, float | None]:
    """Those in force: the selection's, else the run's, else the definition's own."""
    own, kinds = Thresholds(), selection.kinds_in(run)
    for kind in kinds:
        own = own.over(kind.thresholds)
    cuts = selection.thresholds_in(run).over(own)
    has_band = any(kind.has_band for kind in kinds)
    has_minimum = not all(kind.is_yes_no for kind in kinds) or _has_stated_answers(frames_of(run))
    return {
        "low": cuts.low if has_band else None,
        "high": cuts.high if has_band else None,
        "minimum": cuts.minimum if has_minimum else None,
    }


@remembered(keep=1)
def _has_stated_answers(frames: Frames) -> bool:
    """Whether a recorded yes or no came with a score in place of P(yes)."""
    recorded = (each.items for each in frames.by_backend.values() if each.spec.protocol == "recorded")
    return any((items["score"].notna() & items["probability"].isna()).any() for items in recorded)


def _standing(part: RunBackend | None, figures: Figures) -> Figures:
    """How far the backend has come. Its figures count finished decisions only."""
    if part is None:
        return {"pending": 0, "stopped_because": None, "worker_lag_ms": None, "worker_was_bottleneck": False}
    # A workflow times its own decisions; ours is the clock on the whole call.
    timed_by_us = figures["end_to_end_ms"]["p50"] or figures["latency_ms"]["p50"]
    p50, lag = None if part.spec.is_synthetic else timed_by_us, part.worker_lag_ms
    return {
        "pending": part.total - part.done,
        "stopped_because": part.stopped_because or None,
        "worker_lag_ms": lag or None,
        "worker_was_bottleneck": p50 is not None and lag > max(NOTICEABLE_LAG_MS, NOTICEABLE_LAG_SHARE * p50),
    }


def _check(frames: Frames, selection: Selection) -> None:
    for what, value, known in [
        ("scenario", selection.scenario, frames.scenarios),
        ("split", selection.split, frames.splits),
    ]:
        if value and value not in known:
            raise InputError(
                f"{frames.run} has no {what} “{value}”. It has: {', '.join(known[:20]) or 'none'}."
            )
