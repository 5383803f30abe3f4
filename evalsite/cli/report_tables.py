"""A report as tables in a terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from benchmarks.reports.documents import BackendFigures, Latency, Pair, Report, TokenUsage
from benchmarks.reports.findings import cost_in_words, finding_on
from benchmarks.reports.layout import COUNTS, report_layout
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from evalsite.cli.terminal import printable
from judgments.core.figures import ItemFigures, Rate
from judgments.core.figures_as_text import duration, interval, percent, points

ITEM_RATES = {"accuracy": "Accuracy", "coverage": "Coverage", "enforced_error": "Error on enforced"}
ACTION_RATES = {"false_approvals": "False approvals", "false_blocks": "False blocks"}
PIPED_WIDTH = 200


def print_tables(run: Run, selection: Selection, with_other_run: list[Pair]) -> None:
    layout = report_layout(run, selection, with_links=False)
    console = Console() if Console().is_terminal else Console(width=PIPED_WIDTH)
    report: Report = layout["report"]
    names, backends = list(report.backends), list(report.backends.values())
    marks = "".join(f" ({mark})" for mark in ("imported", "example") if getattr(report, mark))
    console.print(_text(f"{run}{marks}: {run.dataset} ({run.dataset.sha256[:12]}) × {run.definition}", "dim"))
    console.print(_text(layout["headline"], "bold"))
    for caution in [*layout["cautions"], *layout["misplaced"]]:
        console.print(_text(caution, "yellow"))
    if layout["reuse_note"]:
        console.print(_text(layout["reuse_note"], "dim"))
    console.print(
        _table(["", *names], [*_item_rows(backends, ITEM_RATES | ACTION_RATES), *_call_rows(backends)])
    )
    if layout["is_guard"]:
        console.print(_text(layout["goes_ahead"], "dim"))
    for kind in run.definition.area.kinds:
        if kind.title in layout["kinds"]:
            own = [each.kinds[kind.name] for each in backends]
            console.print(_table([kind.title, *names], _item_rows(own, ITEM_RATES)))
    for title, measures in layout["measures"].items():
        rows = [[each["title"], *(_figure(cell["value"]) for cell in each["cells"])] for each in measures]
        console.print(_table([title, *names], rows))
    if len(layout["scenarios"]) > 1:
        accuracies = [[name, *(_accuracy_in(name, each) for each in backends)] for name in layout["scenarios"]]
        console.print(_table(["Accuracy by scenario", *names], accuracies))
    if stability := layout["stability"]:
        flips = [[f"{each['backend']}: {each['title']}", _figure(each["flips"])] for each in stability]
        console.print(_table(["Stability", "Answer flips"], flips))
    if layout["has_pauses"]:
        console.print(_table(["Paused", "Cause", "For", "Then", "Made again"], _pause_rows(report)))
    if pairs := [*report.pairs, *with_other_run]:
        console.print(
            _table(["Is the gap real?", "Difference", "95% interval", "Finding"], map(_pair_row, pairs))
        )


def _item_rows(backends: Sequence[ItemFigures], titles: dict[str, str]) -> list[list[str]]:
    counts = [
        [name.capitalize(), *(f"{getattr(each, name):,}" for each in backends)]
        for name in [*COUNTS, "unlabelled"]
    ]
    if any(each.handed_off for each in backends):
        counts.append(["Handed to a person", *(f"{each.handed_off:,}" for each in backends)])
    rates = [
        [title, *(_figure(each.rates.get(name)) for each in backends)]
        for name, title in titles.items()
        if any(name in each.rates for each in backends)
    ]
    return rates + counts


def _call_rows(backends: list[BackendFigures]) -> list[list[str]]:
    def latency(times: Latency) -> str:
        return "no data" if times.p50 is None else f"{duration(times.p50)} / {duration(times.p95)}"

    def tokens(usage: TokenUsage) -> str:
        if not usage.with_usage:
            return "unknown"
        counted = f"{usage.input_tokens:,} / {usage.output_tokens:,}"
        if usage.with_usage == usage.requests:
            return counted
        return f"at least {counted} ({usage.with_usage:,} of {usage.requests:,} calls)"

    rows = [["Decision P50 / P95", *(latency(each.latency_ms) for each in backends)]]
    if any(each.end_to_end_ms.p50 is not None for each in backends):
        rows.append(["End to end P50 / P95", *(latency(each.end_to_end_ms) for each in backends)])
    return [
        *rows,
        ["Tokens in / out", *(tokens(each.usage) for each in backends)],
        ["Cost", *map(cost_in_words, backends)],
    ]


def _pause_rows(report: Report) -> list[list[str]]:
    return [
        [
            f"{name}, {pause.at}",
            pause.reason,
            duration(pause.seconds * 1000),
            pause.outcome.replace("_", " "),
            f"{pause.made_again:,}",
        ]
        for name, figures in report.backends.items()
        for pause in figures.pauses
    ]


def _accuracy_in(scenario: str, backend: BackendFigures) -> str:
    figures = backend.scenarios.get(scenario)
    return _figure(figures.rates["accuracy"] if figures else None)


def _pair_row(pair: Pair) -> list[str]:
    bounds = " to ".join(map(points, pair.interval or [None]))
    return [f"{pair.a} − {pair.b}", points(pair.difference), bounds, finding_on(pair)]


def _figure(figure: Rate | int | None) -> str:
    if isinstance(figure, int):
        return f"{figure:,}"
    if figure is None or figure.interval is None:
        return "no data"
    return f"{percent(figure.value)} {figure.k:,}/{figure.n:,} [{interval(figure.interval)}]"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    columns = [Column(_text(title), justify="right" if place else "left") for place, title in enumerate(header)]
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(_text, row))
    return table


def _text(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style)
