from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from judgments.core.charts import Figure, axis, colour, figure
from judgments.purposes.models import Tally
from judgments.purposes.totals import SCORE_BINS, Figures
from judgments.purposes.traffic import watch_charts
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.summary import Rows, latest_hour, over_time

HOURS_SHOWN, DAYS_SHOWN = 48, 60


def traffic(selection: Selection) -> Figure:
    periods, step, time_axis = _periods(selection)
    series: dict[str, tuple[int, Callable[[Counter[str]], int]]] = {
        "Decided, not denied": (0, lambda counts: counts["decided"] - counts["denied"]),
        "Would block": (4, lambda counts: counts["would_block"]),
        "Blocked": (6, lambda counts: counts["blocked"]),
        "Denied, not shown blocked": (3, lambda each: each["denied"] - each["would_block"] - each["blocked"]),
        "Abstained or skipped": (7, lambda counts: counts["inconclusive"] + counts["skipped"]),
        "Errors": (1, lambda counts: counts["errors"]),
    }
    # Left to itself, Plotly draws a lone bar one millisecond wide.
    width_ms = 0.8 * step / timedelta(milliseconds=1)
    bars = [
        _trace(periods, name, type="bar", y=values, width=width_ms, marker={"color": colour(number)})
        for name, (number, count) in series.items()
        if any(values := [count(row.counts) for _, row in periods])
    ]
    layout = {"barmode": "stack", "showlegend": True, "legend": {"traceorder": "normal"}}
    return figure(bars, empty="No records yet.", xaxis=time_axis, yaxis=axis("Records"), **layout)


def latency(selection: Selection) -> Figure:
    periods, _, time_axis = _periods(selection)
    if not any(row.counts["calls"] for _, row in periods):
        return figure([], empty="No call has been timed yet.")
    lines = [
        _trace(
            periods,
            f"P{level}",
            y=[row.percentile(level) for _, row in periods],
            line={"color": colour(number)},
        )
        for number, level in enumerate((50, 95))
    ]
    attempt = selection.purpose.attempt
    marks = {
        "Budget": (selection.purpose.budget_ms, "dot"),
        "P95 limit": (attempt and attempt.max_p95_ms, "dash"),
    }
    for name, (value, dash) in marks.items():
        if value:
            style = {"color": "var(--muted)", "dash": dash, "width": 1}
            lines.append(
                {"name": name, "x": time_axis["range"], "y": [value] * 2, "mode": "lines", "line": style}
            )
    return figure(lines, xaxis=time_axis, yaxis=axis("Added latency (ms)", rangemode="tozero"))


def scores(selection: Selection) -> Figure:
    seen = Figures.of(selection.cohorts).scores
    if not seen:
        return figure([], empty="No record gives a probability.")
    histograms = {"This traffic": [seen.get(number, 0) for number in range(SCORE_BINS)]}
    if (policy := selection.purpose.policy) and any(benchmark := policy.evidence.get("score_histogram") or []):
        histograms["The policy's benchmark"] = benchmark
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": [(number + 0.5) / SCORE_BINS for number in range(SCORE_BINS)],
            "y": [count / sum(counts) for count in counts],
            "marker": {"color": colour(series)},
        }
        for series, (name, counts) in enumerate(histograms.items())
    ]
    shares = axis("Share of scores", tickformat=".0%")
    return figure(bars, xaxis=axis("Probability", range=[0, 1]), yaxis=shares, showlegend=True)


CHARTS = {"traffic": traffic, "latency": latency, "scores": scores} | watch_charts.CHARTS


def _periods(selection: Selection) -> tuple[Rows, timedelta, dict[str, Any]]:
    """Up to the latest record: by hour while there are at most two days, and by day after that."""
    if (hour := latest_hour(selection)) is None:
        return [], timedelta(), {}
    end, step = datetime.fromisoformat(hour), timedelta(days=1)
    periods = over_time(selection, Tally.By.DAY, (end - DAYS_SHOWN * step).date().isoformat())
    if end - datetime.fromisoformat(periods[0][0]) < timedelta(hours=HOURS_SHOWN):
        periods, step = over_time(selection, Tally.By.HOUR, periods[0][0]), timedelta(hours=1)
    first, last = (datetime.fromisoformat(periods[place][0]) for place in (0, -1))
    span = [(min(first, last - 6 * step) - step / 2).isoformat(), (last + step / 2).isoformat()]
    return periods, step, axis("UTC", type="date", range=span)


def _trace(periods: Rows, name: str, **options: Any) -> dict[str, Any]:
    return {"name": name, "x": [start for start, _ in periods], **options}
