"""Reading a stored run from a terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import asdict

from evalsite.cli.files import write_new
from evalsite.cli.options import (
    fallback_option,
    json_option,
    output_option,
    question_option,
    scenario_option,
    threshold_options,
)
from evalsite.cli.terminal import open_store, print_json, say
from judgments.core.thresholds import Fallback, Thresholds

if TYPE_CHECKING:
    from benchmarks.results.selection import Selection
    from benchmarks.runs.models import Run


@click.command()
@click.argument("number", metavar="RUN")
@threshold_options
@click.option(
    "--minimum", type=float, help="The least score of a choice alone, leaving yes/no cuts as they are."
)
@click.option("--by-class", metavar="JSON", help="Each named class's least score, or null for never.")
@fallback_option
@scenario_option
@click.option("--split", default="", help="Only the cases of this split.")
@question_option
@click.option("--versus", metavar="RUN", help="Also compare its models with those of another run.")
@click.option("--pair", nargs=2, metavar="OURS THEIRS", help="With --versus, compare just these two backends.")
@click.option("--require", multiple=True, metavar="BACKEND.FIGURE>=X", help="Exit 1 unless this holds.")
@output_option
@json_option
def report(
    number: str,
    threshold: float | None,
    band: tuple[float, float] | None,
    minimum: float | None,
    by_class: str | None,
    fallback: Fallback | None,
    scenario: str,
    split: str,
    kind: str,
    versus: str | None,
    pair: tuple[str, str] | None,
    **printing: Any,
) -> None:
    """Read a stored run, at any threshold. It calls no backend."""
    thresholds = Thresholds.parse(threshold, band, minimum).with_classes(by_class)
    if pair and not versus:
        raise click.UsageError("--pair needs --versus.")
    open_store()
    from benchmarks.results.selection import Selection
    from benchmarks.runs.models import Run

    selection = Selection(scenario, split, kind, thresholds, fallback)
    other = Run.numbered(versus) if versus else None
    print_report(Run.numbered(number), selection, versus=other, pair=pair or (), **printing)


def print_report(
    run: "Run",
    selection: "Selection | None" = None,
    *,
    as_json: bool,
    output: Path | None = None,
    require: Sequence[str] = (),
    versus: "Run | None" = None,
    pair: Sequence[str] = (),
) -> None:
    from benchmarks.reports.between_runs import compare_runs
    from benchmarks.reports.checks import check
    from benchmarks.reports.findings import cautions, left_out_of
    from benchmarks.reports.report import report_of
    from benchmarks.results.selection import Selection

    selection = selection or Selection()
    document = report_of(run, selection)
    checks = [check(document, requirement) for requirement in require]
    compared = compare_runs(run, versus, selection, *pair) if versus else None
    if output:
        from benchmarks.exports.formats import FORMATS

        _, write = FORMATS[output.suffix.lower().removeprefix(".")]
        write_new(output, write(run, selection), copy_of=run)
    if as_json:
        asked_for = {"requirements": checks, "versus": compared}
        print_json(asdict(document) | {name: part for name, part in asked_for.items() if part})
        for caution in cautions(document):
            say(f"Note: {caution}", err=True)
    else:
        from evalsite.cli.report_tables import print_tables

        print_tables(run, selection, compared.pairs if compared else [])
    for note in left_out_of(compared) if compared else ():
        say(f"Note: {note}", err=True)
    for each in checks:
        value = "unknown" if each.value is None else f"{each.value:g}"
        why = "" if document.complete else ", but the run is incomplete"
        say(f"{'Met' if each.met else 'MISSED'}: {each.requirement} (it is {value}{why})", err=True)
    if not all(each.met for each in checks):
        raise SystemExit(1)
