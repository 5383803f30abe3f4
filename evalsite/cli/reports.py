"""Reading a stored run from a terminal."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalsite.cli.terminal import json_option, open_store, print_json, printable
from judgments.core.errors import InputError
from judgments.core.thresholds import Fallback, Thresholds

if TYPE_CHECKING:
    from benchmarks.reports.selection import Selection
    from benchmarks.runs.models import Run

EXTENSIONS = (".json", ".jsonl", ".csv", ".html")


def _new_file(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    """Checked at once, before any call is paid for."""
    if path is None:
        return None
    if path.suffix.lower() not in EXTENSIONS:
        raise click.BadParameter(f"its extension gives the format, and must be one of {', '.join(EXTENSIONS)}.")
    if path.exists():
        raise click.BadParameter(f"{path} already exists, and is never overwritten.")
    if not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK):
        raise click.BadParameter(f"the folder {path.parent} cannot be written to.")
    return path


output_option = click.option(
    "--output",
    type=click.Path(path_type=Path),
    callback=_new_file,
    help="Also write a .json, .jsonl, .csv or .html file.",
)

fallback_option = click.option(
    "--fallback", type=click.Choice(["deny", "allow", "escalate"]), help="What a guard does without a decision."
)


def threshold_options(command: Callable[..., None]) -> Callable[..., None]:
    threshold = click.option(
        "--threshold", type=float, help="One cut on P(yes), or the least score of a choice."
    )
    band = click.option("--band", type=(float, float), metavar="LO HI", help="No below LO, yes at or above HI.")
    return threshold(band(command))


@click.command()
@click.argument("number", metavar="RUN")
@threshold_options
@click.option(
    "--minimum", type=float, help="The least score of a choice alone, leaving yes/no cuts as they are."
)
@fallback_option
@click.option("--scenario", default="", help="Only the cases of this scenario.")
@click.option("--split", default="", help="Only the cases of this split.")
@click.option(
    "--question", "--kind", "kind", default="", help="Only this question, or this kind of an area's items."
)
@click.option("--versus", metavar="RUN", help="Also compare its models with those of another run.")
@click.option("--require", multiple=True, metavar="BACKEND.FIGURE>=X", help="Exit 1 unless this holds.")
@output_option
@json_option
def report(
    number: str,
    threshold: float | None,
    band: tuple[float, float] | None,
    minimum: float | None,
    fallback: Fallback | None,
    scenario: str,
    split: str,
    kind: str,
    versus: str | None,
    require: tuple[str, ...],
    output: Path | None,
    as_json: bool,
) -> None:
    """Read a stored run, at any threshold. It calls no backend."""
    thresholds = Thresholds.parse(threshold, band, minimum)
    open_store()
    from benchmarks.reports.selection import Selection
    from benchmarks.runs.models import Run

    selection, other = (
        Selection(scenario, split, kind, thresholds, fallback),
        Run.numbered(versus) if versus else None,
    )
    print_report(Run.numbered(number), selection, as_json=as_json, output=output, require=require, versus=other)


def print_report(
    run: "Run",
    selection: "Selection | None" = None,
    *,
    as_json: bool,
    output: Path | None = None,
    require: Sequence[str] = (),
    versus: "Run | None" = None,
) -> None:
    from benchmarks.reports.between_runs import compare_runs
    from benchmarks.reports.checks import check
    from benchmarks.reports.findings import cautions
    from benchmarks.reports.report import report_of
    from benchmarks.reports.selection import Selection

    selection = selection or Selection()
    document: dict[str, Any] = report_of(run, selection)
    if checks := [check(document, requirement) for requirement in require]:
        document["requirements"] = checks
    if versus:
        document["versus"] = compare_runs(run, versus, selection)
    if output:
        _write(run, selection, output)
    if as_json:
        print_json(document)
        for caution in cautions(document):
            click.echo(printable(f"Note: {caution}"), err=True)
    else:
        from evalsite.cli.report_tables import print_tables

        print_tables(run, selection, document)
    for each in checks:
        value = "unknown" if each.value is None else f"{each.value:g}"
        why = "" if document["complete"] else ", but the run is incomplete"
        click.echo(
            printable(f"{'Met' if each.met else 'MISSED'}: {each.requirement} (it is {value}{why})"), err=True
        )
    if not all(each.met for each in checks):
        raise SystemExit(1)


def _write(run: "Run", selection: "Selection", path: Path) -> None:
    from benchmarks.reports.exports import FORMATS

    _, parts = FORMATS[path.suffix.lower().removeprefix(".")]
    try:
        with path.open("xb") as file:
            file.writelines(parts(run, selection))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. {run} is stored all the same.") from None
