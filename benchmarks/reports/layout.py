"""A report arranged for its page, which the exported HTML file shares."""

from collections.abc import Callable
from typing import Any

from django.urls import reverse

from benchmarks.reports import findings
from benchmarks.reports.case_lists import VIEWS
from benchmarks.reports.figures import Figures
from benchmarks.reports.frames import frames_of
from benchmarks.reports.report import Report, report_of
from benchmarks.reports.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.charts import colour
from judgments.core.thresholds import Thresholds
from judgments.core.workflows import MEASURE_TITLES

# The address of the cases that match some filters, or nothing where the page has no links.
Link = Callable[..., str]

COUNTS = {
    "correct": "correct",
    "mistakes": "wrong",
    "abstained": "abstained",
    "skipped": "skipped",
    "errors": "failed",
}
CHART_CAPTIONS = {
    "coverage": {
        "title": "Accuracy against coverage",
        "caption": "Each line enforces the likelier answer, surest first. A diamond is the setting in force.",
    },
    "threshold": {
        "title": "As the threshold moves",
        "caption": "What each setting would have done to these cases.",
    },
    "calibration": {
        "title": "Calibration",
        "caption": "Does 90% sure mean right nine times in ten? Below the diagonal is too sure.",
    },
    "latency": {"title": "Latency", "caption": "The time of each decision, with its retries."},
}
VARIATIONS = {"repeat": "Asked again", "order": "Options shuffled", "names": "Options renamed"}
LEVELS = {"execution": "Execution: was the decision carried out?", "task": "Task: was the job done?"}
# Under this many timed decisions, P95 is simply the slowest.
FEW_TIMED = 20


def report_layout(run: Run, selection: Selection, *, with_links: bool = True) -> dict[str, Any]:
    report, frames, area = report_of(run, selection), frames_of(run), run.definition.area
    address = reverse("run-cases", args=[run.pk])

    def link(**filters: str) -> str:
        return f"{address}?{selection.as_query(**filters)}" if with_links else ""

    def rows(figures_of: Callable[[Figures], Figures | None], **filters: str) -> list[dict[str, Any]]:
        return [
            _row(name, colour(frames.series(name)), figures, link(backend=name, **filters))
            for name, each in report["backends"].items()
            if (figures := figures_of(each))
        ]

    backends, kinds = rows(lambda each: each), selection.kinds_in(run)
    scenarios = sorted({name for each in report["backends"].values() for name in each["scenarios"]})
    return {
        "run": run,
        "area": area,
        "report": report,
        "selection": selection,
        "query": selection.as_query(),
        "frames": frames,
        "chart_captions": CHART_CAPTIONS,
        "thresholds": Thresholds(**report["thresholds"]).in_words(no_at_low=kinds[0].no_at_low),
        "headline": findings.headline(report, kinds[0].title if len(kinds) < len(area.kinds) else ""),
        "cautions": findings.cautions(report),
        "misplaced": findings.misplaced_thresholds(frames, selection),
        "backends": backends,
        "is_guard": any(each["false_approvals"] is not None for each in backends),
        "has_few_timed": any(0 < each["timed"] < FEW_TIMED for each in backends),
        "has_end_to_end": any(each["end_to_end_ms"]["p50"] is not None for each in backends),
        "kinds": {
            kind.title: rows(lambda each: each["kinds"].get(kind.name), kind=kind.name)  # noqa: B023
            for kind in area.kinds
            if len(area.kinds) > 1 and [kind.name] != [each.name for each in kinds]
        },
        "scenarios": {
            name: rows(lambda each: each["scenarios"].get(name), scenario=name)  # noqa: B023
            for name in scenarios
        },
        "pairs": pair_rows(report["pairs"], lambda pair: link(backend=pair["a"], versus=pair["b"])),
        "pairs_by_scenario": pair_rows(
            report["pairs_by_scenario"],
            lambda pair: link(backend=pair["a"], versus=pair["b"], scenario=pair["scenario"]),
        ),
        "measures": _measures(report, area.measure_titles | MEASURE_TITLES, link),
        "stability": [
            {"backend": name, "title": VARIATIONS[variation], "href": link(backend=name, flipped=variation)}
            | spread
            for name, each in report["backends"].items()
            for variation, spread in each["stability"].items()
        ],
    }


def pair_rows(pairs: list[Any], link: Callable[[Any], str]) -> list[dict[str, Any]]:
    return [pair | {"verdict": findings.verdict_on(pair), "href": link(pair)} for pair in pairs]


def _row(name: str, swatch: str, figures: Figures, cases: str) -> dict[str, Any]:
    links = {show: cases and f"{cases}&show={show}" for show in VIEWS}
    counts = [
        {"name": key, "word": word, "count": figures[key], "href": links[key]} for key, word in COUNTS.items()
    ]
    return figures | {"name": name, "colour": swatch, "cases": cases, "links": links, "counts": counts}


def _measures(report: Report, titles: dict[str, str], link: Link) -> dict[str, list[dict[str, Any]]]:
    """By level, a row for each measure with a cell for each backend."""
    found = {name for each in report["backends"].values() for name in each["measures"]}
    levels: dict[str, list[dict[str, Any]]] = {}
    for name in [*(name for name in titles if name in found), *sorted(found - titles.keys())]:
        cells = [
            {"value": value, "is_count": isinstance(value, int), "href": link(backend=backend, measure=name)}
            for backend, each in report["backends"].items()
            for value in [each["measures"].get(name)]
        ]
        level = LEVELS.get(name.partition(".")[0], "The area's own measures")
        levels.setdefault(level, []).append({"title": titles.get(name, name), "cells": cells})
    return levels
