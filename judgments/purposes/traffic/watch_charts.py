"""The enforced version and model, day by day, beside what was signed."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from itertools import accumulate
from typing import Any

from django.utils import timezone

from judgments.core.charts import SERIES_COLOURS, SHARE_AXIS, Figure, axis, colour, figure, label
from judgments.purposes.models import Draw
from judgments.purposes.terms import RATE_TITLES, limited_rates
from judgments.purposes.totals import SCORE_BINS
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.watch.profiles import Days, Profile, days_of, decode_days
from judgments.purposes.watch.reviewed import among, labelled
from judgments.purposes.watch.starting import watch_of, watched_attempt, watched_cohorts

SHOWN = timedelta(days=90)
REVIEWS_READ = 5_000
QUARTILES = {"Lowest quarter": 0.25, "Median": 0.5, "Highest quarter": 0.75}


def reviewed_error(selection: Selection) -> Figure:
    """Each point is a week's reviews, by when their records were made."""
    if (attempt := watched_attempt(selection.purpose)) is None:
        return figure([], empty="No limits are set.")
    draws = attempt.draws.filter(origin=Draw.Origin.MAIN) | attempt.draws.filter(watches__isnull=False)
    draws = Draw.objects.filter(pk__in=draws.values("pk"), record__at__gte=timezone.now() - SHOWN)
    made, weeks = dict(draws.values_list("pk", "record__at")), defaultdict(list)
    for row in labelled(draws, REVIEWS_READ):
        if at := made.get(row.pk):
            weeks[at.date() - timedelta(days=at.weekday())].append(row)
    traces, limits = [], []
    for series, (rate, limit) in enumerate(limited_rates(attempt.terms.limits).items()):
        samples = {week: rows for week in sorted(weeks) if (rows := among(attempt, rate, weeks[week]))}
        counts = [
            (sum(attempt.is_error(row.answer, row.label) for row in rows), len(rows))
            for rows in samples.values()
        ]
        trace = _line(RATE_TITLES[rate], list(map(date.isoformat, samples)), [k / n for k, n in counts], series)
        traces.append(trace | {"hovertext": [f"{k} of {n} reviews" for k, n in counts]})
        limits.append(_level(limit, colour(series)))
    shares = axis("Mistakes (dashed: the limit)", tickformat=".0%", rangemode="tozero")
    layout = {
        "xaxis": _date_axis("Week beginning", traces),
        "yaxis": shares,
        "shapes": limits,
    }
    return figure(traces if weeks else [], empty="Nothing has been reviewed lately.", showlegend=True, **layout)


def coverage(selection: Selection) -> Figure:
    days, signed = _profiles(selection)
    line = _line("Coverage", list(days), [day.coverage for day in days.values()], 0)
    levels = [] if signed.coverage is None else [_level(signed.coverage, colour(0))]
    return _by_day([line] if days else [], axis("Automated (dashed: signed)", **SHARE_AXIS), levels)


def picks(selection: Selection) -> Figure:
    """The picks that are furthest from their signed share in the latest week."""
    days, signed = _profiles(selection)
    days = {name: day for name, day in days.items() if day.automated}
    latest, before = _shares(Profile.of(list(days.values())[-7:])), _shares(signed)
    moved = Counter({pick: abs(latest.get(pick, 0) - before.get(pick, 0)) for pick in latest | before})
    shown = [pick for pick, _ in moved.most_common(SERIES_COLOURS - 3)]
    daily = list(map(_shares, days.values()))
    lines = [
        _line(label(pick[:30]), list(days), [shares.get(pick, 0) for shares in daily], series)
        for series, pick in enumerate(shown)
    ]
    levels = [_level(before.get(pick, 0), colour(series)) for series, pick in enumerate(shown) if before]
    return _by_day(lines, axis("Share (dashed: signed)", tickformat=".0%", rangemode="tozero"), levels)


def score_quartiles(selection: Selection) -> Figure:
    days, signed = _profiles(selection)
    days = {name: day for name, day in days.items() if day.scores}
    if not days:
        return figure([], empty="No record gives a probability.")
    lines, levels = [], []
    for series, (name, share) in enumerate(QUARTILES.items()):
        lines.append(_line(name, list(days), [_quantile(day, share) for day in days.values()], series))
        if signed.scores:
            levels.append(_level(_quantile(signed, share), colour(series)))
    return _by_day(lines, axis("Score (dashed: signed)", range=[0, 1.02]), levels)


CHARTS: dict[str, Callable[[Selection], Figure]] = {
    "reviewed-error": reviewed_error,
    "coverage": coverage,
    "picks": picks,
    "score-quartiles": score_quartiles,
}


def _profiles(selection: Selection) -> tuple[Days, Profile]:
    watch = watch_of(selection.purpose)
    days = days_of(watched_cohorts(selection.purpose), timezone.now() - SHOWN)
    return days, Profile.of(decode_days(watch.signed_days).values() if watch else [])


def _shares(profile: Profile) -> dict[str, float]:
    total = sum((automated := profile.automated).values())
    return {pick: count / total for pick, count in automated.items() if count}


def _quantile(profile: Profile, share: float) -> float:
    """The middle of the bin that holds it."""
    below = list(accumulate(profile.scores.get(number, 0) for number in range(SCORE_BINS)))
    return (sum(count < share * below[-1] for count in below) + 0.5) / SCORE_BINS


def _line(name: str, x: list[str], y: list[Any], series: int) -> dict[str, Any]:
    style = {"line": {"color": colour(series)}, "marker": {"size": 5}}
    return {"name": name, "x": x, "y": y, "mode": "lines+markers", **style}


def _level(value: float, colour: str) -> dict[str, Any]:
    line = {"color": colour, "width": 1, "dash": "dash"}
    return {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": value, "y1": value, "line": line}


def _by_day(lines: list[dict[str, Any]], yaxis: dict[str, Any], levels: list[dict[str, Any]]) -> Figure:
    return figure(lines, empty="No recent records.", xaxis=_date_axis("UTC", lines), yaxis=yaxis, shapes=levels)


def _date_axis(title: str, lines: list[dict[str, Any]]) -> dict[str, Any]:
    """At least a week wide. Left to itself, Plotly gives a lone day an axis of two milliseconds."""
    days = [date.fromisoformat(day) for line in lines for day in line["x"]] or [timezone.now().date()]
    span = [min(*days, max(days) - timedelta(days=6)) - timedelta(days=1), max(days) + timedelta(days=1)]
    return axis(title, type="date", tickformat="%d %b", range=[day.isoformat() for day in span])
