"""A report arranged for its page, which the exported HTML file shares."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from msgspec.structs import asdict

from benchmarks.reports import findings
from benchmarks.reports.case_filter import VIEWS
from benchmarks.reports.confusion import READABLE_LABELS, confusion
from benchmarks.reports.documents import Pair, Report, ScenarioFigures
from benchmarks.reports.misplaced import misplaced_thresholds
from benchmarks.reports.report import report_of
from benchmarks.results.reading import read
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.cases import YES, as_text
from judgments.core.charts import colour
from judgments.core.definitions import CUSTOM
from judgments.core.figures import ItemFigures, Rate
from judgments.core.questions import YesNo
from judgments.core.workflows import MEASURE_TITLES

# The address of the cases that match some filters, or nothing where the page has no links.
Link = Callable[..., str]
# A row of a table, for its template.
Row = dict[str, Any]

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
        "caption": "How accurate is a backend that decides only the cases it is surest of? "
        "A diamond marks the threshold in force.",
    },
    "threshold": {
        "title": "As the threshold moves",
        "caption": "This is what each threshold would have done to these cases.",
    },
    "calibration": {
        "title": "Calibration",
        "caption": "Does 90% sure mean right nine times in ten? Below the diagonal, a backend is too sure.",
    },
    "latency": {"title": "Latency", "caption": "This is how long each decision took, retries included."},
}
VARIATIONS = {"repeat": "Asked again", "order": "Options shuffled", "names": "Options renamed"}
LEVELS = {"execution": "Execution: was the decision carried out?", "task": "Task: was the job done?"}
# Under this many timed decisions, P95 is simply the slowest.
FEW_TIMED = 20
MOST_CONDITIONS = 4
# A breakdown with more questions or scenarios than this starts closed.
FEW_ROWS = 8


def report_layout(run: Run, selection: Selection, *, with_links: bool = True) -> dict[str, Any]:
    report, readout = report_of(run, selection), read(run, selection)
    area, kinds = run.definition.area, selection.kinds_in(run)

    def link(**filters: str) -> str:
        return selection.cases_url(run, **filters) if with_links else ""

    def differing_cases(pair: Pair) -> str:
        return link(backend=pair.a, versus=pair.b, scenario=pair.scenario or selection.scenario)

    backends = report.backends.values()
    scenarios = sorted({name for each in backends for name in each.scenarios})
    # The main table of a single kind is not repeated among the others.
    in_main_table = kinds[0].name if len(kinds) == 1 else None
    return {
        "run": run,
        "area": area,
        "report": report,
        "selection": selection,
        "query": selection.as_query(),
        "frames": readout.frames,
        "is_export": not with_links,
        "few_rows": FEW_ROWS,
        "chart_captions": CHART_CAPTIONS,
        "split_of_curves": "" if selection.split else readout.split_of_curves,
        "has_joint_actions": sum(kind.allow is not None for kind in area.kinds) > 1,
        "thresholds": readout.thresholds_in_force().in_words(no_at_low=kinds[0].no_at_low),
        "headline": findings.headline(report, kinds[0].title if len(kinds) < len(area.kinds) else ""),
        "cautions": findings.cautions(report),
        "reuse_note": findings.reuse_note(report),
        "has_pauses": any(each.pauses for each in backends),
        "misplaced": misplaced_thresholds(readout),
        "backends": _rows(report.backends, link),
        "is_guard": any(each.false_approvals is not None for each in backends),
        "goes_ahead": _goes_ahead(run, report),
        "has_timed": any(each.timed for each in backends),
        "has_few_timed": any(0 < each.timed < FEW_TIMED for each in backends),
        "has_end_to_end": any(each.end_to_end_ms.p50 is not None for each in backends),
        "kinds": {
            kind.title: _rows(_part(report, "kinds", kind.name), partial(link, kind=kind.name))
            for kind in area.kinds
            if kind.name != in_main_table
        },
        "scenarios": {
            name: _rows(_part(report, "scenarios", name), partial(link, scenario=name)) for name in scenarios
        },
        "pairs": pair_rows(report.pairs, differing_cases),
        "pairs_by_scenario": pair_rows(report.pairs_by_scenario, differing_cases),
        "measures": _measures(report, area.measure_titles | MEASURE_TITLES, link),
        "stability": _stability(report, link),
        "silent_baseline": findings.silent_baseline(report),
        # The page loads one backend's at a time, which a file cannot.
        "confusions": {
            name: confusion(readout, name, READABLE_LABELS, False)
            for name, each in report.backends.items()
            if not with_links and each.correct + each.mistakes
        },
    }


def _goes_ahead(run: Run, report: Report) -> str:
    """Which answer lets the action through. An import keeps the file's own two labels as its criteria."""
    area, conditions = run.definition.area, []
    guards = [kind for kind in area.kinds if kind.allow is not None]
    for kind in guards[:MOST_CONDITIONS]:
        question, answer = area.definition.questions.get(kind.name), f"“{kind.allow}”"
        if report.imported and area.name == CUSTOM and isinstance(question, YesNo) and question.criteria:
            own_label = as_text(question.criteria.get("true" if kind.allow == YES else "false", kind.allow))
            answer = f"“{own_label[:80]}”, which counts as {kind.allow}"
        conditions.append(
            f"the answer to “{kind.title}” is {answer}" if guards[1:] else f"the answer is {answer}"
        )
    rest = ", and so on" if guards[MOST_CONDITIONS:] else ""
    return f"The action goes ahead when {' and '.join(conditions)}{rest}." if guards else ""


def pair_rows(pairs: list[Pair], link: Callable[[Pair], str]) -> list[Row]:
    return [asdict(pair) | {"finding": findings.finding_on(pair), "href": link(pair)} for pair in pairs]


def _part(report: Report, breakdown: str, name: str) -> dict[str, Any]:
    """What each backend has for one kind, scenario or measure, or None."""
    return {backend: getattr(figures, breakdown).get(name) for backend, figures in report.backends.items()}


def _rows(by_backend: Mapping[str, ItemFigures | None], link: Link) -> list[Row]:
    return [
        _row(name, colour(series), figures, link(backend=name))
        for series, (name, figures) in enumerate(by_backend.items())
        if figures
    ]


def _row(name: str, swatch: str, figures: ItemFigures, cases: str) -> Row:
    links = {show: cases and f"{cases}&show={show}" for show in VIEWS}
    counts = [
        {"name": key, "word": word, "count": getattr(figures, key), "href": links[key]}
        for key, word in COUNTS.items()
    ]
    row = asdict(figures) | {"name": name, "colour": swatch, "cases": cases, "links": links, "counts": counts}
    return row | {"cost": findings.cost_in_words(figures)} if isinstance(figures, ScenarioFigures) else row


def _measures(report: Report, titles: dict[str, str], link: Link) -> dict[str, list[Row]]:
    """By level, a row for each measure with a cell for each backend."""
    found = {name for figures in report.backends.values() for name in figures.measures}
    in_order = [name for name in titles if name in found] + sorted(found - titles.keys())
    levels: dict[str, list[Row]] = {}
    for name in in_order:
        cells = [
            {
                "value": value,
                "is_count": isinstance(value, int),
                "rest": value.n - value.k if isinstance(value, Rate) else 0,
                "href": link(backend=backend, measure=name),
            }
            for backend, value in _part(report, "measures", name).items()
        ]
        level = LEVELS.get(name.partition(".")[0], "The area's own measures")
        levels.setdefault(level, []).append({"title": titles.get(name, name), "cells": cells})
    return levels


def _stability(report: Report, link: Link) -> list[Row]:
    return [
        asdict(spread)
        | {"backend": name, "title": VARIATIONS[varied], "href": link(backend=name, flipped=varied)}
        for name, figures in report.backends.items()
        for varied, spread in figures.stability.items()
    ]
