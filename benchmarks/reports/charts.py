"""The report's charts. Each has a bounded number of points, however large the run."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.results.actions import error_curves
from benchmarks.results.frames import remembered
from benchmarks.results.outcomes import Outcome, enforceable, labelled, scored
from benchmarks.results.reading import Readout
from judgments.core.charts import DIAGONAL, SHARE_AXIS, Figure, axis, colour, figure, label
from judgments.core.rule import Rule
from judgments.core.statistics.arrays import Floats
from judgments.core.statistics.calibration import observed_curve
from judgments.core.statistics.risk_coverage import risk_coverage

Trace = dict[str, Any]

NO_SCORES = "No backend gave a score here, so there is no curve."
CUTS = np.linspace(0, 1, 101).round(2)
LATENCY_BINS = 40


def coverage_chart(readout: Readout) -> Figure:
    traces, lowest = [], 1.0
    for name, items in _labelled_items(readout):
        scores, is_right, _ = enforceable(items)
        if points := risk_coverage(scores, is_right, len(items)):
            accuracies = [1 - point.risk for point in points]
            traces.append(
                _line(readout, name, [point.coverage for point in points], accuracies)
                | {
                    "customdata": [[p.threshold, p.enforced - p.mistakes, p.enforced] for p in points],
                    "hovertemplate": "Score ≥ %{customdata[0]:.3f}: covers %{x:.1%}<br>"
                    "%{y:.1%} right (%{customdata[1]:,}/%{customdata[2]:,})",
                }
            )
            lowest = min(lowest, *accuracies)
        if enforced := int(items["automated"].sum()):
            accuracy = int((items["automated"] & (items["outcome"] == Outcome.CORRECT)).sum()) / enforced
            traces.append(
                _line(readout, name, [enforced / len(items)], [accuracy])
                | {
                    "mode": "markers",
                    "marker": {"size": 11, "symbol": "diamond", "color": colour(readout.frames.series(name))},
                    "showlegend": not points,
                    "hovertemplate": "As set now: covers %{x:.1%}, %{y:.1%} right",
                }
            )
            lowest = min(lowest, accuracy)
    return figure(
        traces,
        empty="No labelled case has been answered here.",
        showlegend=True,
        xaxis=axis("Coverage: share of cases enforced", **SHARE_AXIS),
        yaxis=axis("Accuracy on enforced cases", tickformat=".0%", range=[max(lowest - 0.08, -0.02), 1.02]),
    )


def threshold_chart(readout: Readout) -> Figure:
    is_guard = all(kind.allow and kind.is_yes_no for kind in readout.kinds)
    traces = []
    for name, items in _labelled_items(readout):
        curves = _guard_curves(readout, name) if is_guard else _score_curves(items, readout.rule(name))
        for dash, (title, shares) in zip(("solid", "dot"), curves.items(), strict=False):
            line = _line(readout, name, CUTS.tolist(), [None if np.isnan(y) else y for y in shares.tolist()])
            line["line"] |= {"dash": dash}
            traces.append(line | {"name": f"{label(name)}: {title}", "hovertemplate": "%{y:.1%}"})
    return figure(
        traces,
        empty=NO_SCORES,
        hovermode="x unified",
        xaxis=axis("Threshold on P(yes)" if is_guard else "Threshold on the score", range=[0, 1]),
        yaxis={"tickformat": ".0%", "range": [-0.02, 1.02]},
    )


def calibration_chart(readout: Readout) -> Figure:
    traces = []
    for name, items in _labelled_items(readout):
        scores, is_right, _ = scored(items)
        if len(scores):
            hover = {"hovertemplate": "States %{x:.0%}, is right %{y:.0%}"}
            traces.append(_line(readout, name, *observed_curve(scores, is_right)) | hover)
    return figure(
        traces,
        empty=NO_SCORES,
        showlegend=True,
        shapes=[DIAGONAL | {"layer": "below"}],
        xaxis=axis("Score: the stated chance of being right", **SHARE_AXIS),
        yaxis=axis("Share that was right", tickformat=".0%", range=[-0.02, 1.02]),
    )


def latency_chart(readout: Readout) -> Figure:
    timed = {
        name: np.maximum(times, 0.01)
        for name in readout.frames.by_backend
        if len(times := readout.results(name).calls["elapsed_ms"].dropna().to_numpy())
    }
    if not timed:
        return figure([], empty="No call was timed.")
    fastest, slowest = min(map(np.min, timed.values())), max(map(np.max, timed.values()))
    edges = np.geomspace(fastest / 1.1, slowest * 1.1, LATENCY_BINS + 1)
    traces = []
    for name, times in timed.items():
        shares = np.histogram(times, edges)[0] / len(times)
        line = _line(readout, name, [edges[0], *edges.tolist()], [0, *shares.tolist(), 0])
        line["line"] |= {"shape": "hv", "width": 1.5}
        traces.append(line | {"fill": "tozeroy", "hovertemplate": "From %{x:,.1f} ms: %{y:.1%} of decisions"})
    return figure(
        traces,
        showlegend=True,
        xaxis=axis("Decision latency in ms, failed calls included", type="log", tickformat=",~r", dtick="D2"),
        yaxis=axis("Share of decisions", tickformat=".0%", rangemode="tozero"),
    )


CHARTS: dict[str, Callable[[Readout], Figure]] = {
    "coverage": coverage_chart,
    "threshold": threshold_chart,
    "calibration": calibration_chart,
    "latency": latency_chart,
}


def chart(readout: Readout, name: str) -> Figure:
    # No threshold can be read from the latencies.
    return _drawn(readout if name == "latency" else readout.for_curves(), name)


@remembered(keep=64)
def _drawn(readout: Readout, name: str) -> Figure:
    return CHARTS[name](readout)


def _labelled_items(readout: Readout) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in readout.frames.by_backend:
        yield name, labelled(readout.items(name))


def _line(readout: Readout, name: str, x: list[Any], y: list[Any]) -> Trace:
    return {
        "x": x,
        "y": y,
        "name": label(name),
        "legendgroup": label(name),
        "mode": "lines" if len(x) > 12 else "lines+markers",
        "line": {"color": colour(readout.frames.series(name)), "width": 2},
    }


def _score_curves(items: pd.DataFrame, rule: Rule) -> dict[str, Floats]:
    if not items["score"].notna().any():
        return {}
    scores, is_right, _ = enforceable(items)
    bare = items[items["score"].isna() & items["answer"].notna() & ~items["hands_off"]]
    passes = (CUTS == 0) | (not rule.needs_score)
    enforced = _at_or_above_each_cut(scores) + passes * len(bare)
    mistakes = _at_or_above_each_cut(scores[~is_right]) + passes * (bare["answer"] != bare["gold"]).sum()
    return {"error": mistakes / np.where(enforced, enforced, np.nan), "coverage": enforced / len(items)}


def _guard_curves(readout: Readout, backend: str) -> dict[str, Floats]:
    if not labelled(readout.items(backend))["probability"].notna().any():
        return {}
    approvals, blocks = error_curves(readout.results(backend), readout.rule(backend), CUTS)
    return {"false approvals": approvals, "false blocks": blocks}


def _at_or_above_each_cut(values: Floats) -> Floats:
    return np.asarray(len(values) - np.searchsorted(np.sort(values), CUTS), dtype=float)
