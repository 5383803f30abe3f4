"""Carrying out a run from a terminal, in this process."""

from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from evalsite.cli.files import file_options, name_of, seekable
from evalsite.cli.options import json_option, output_option, threshold_options
from evalsite.cli.reports import print_report
from evalsite.cli.terminal import open_store, print_json, say
from judgments.core.thresholds import Thresholds

if TYPE_CHECKING:
    from benchmarks.runs.models import Run


@click.command()
@click.argument("cases", type=click.File("rb"))
@click.option(
    "--definition",
    "sources",
    multiple=True,
    metavar="FILE|AREA",
    help="The questions to ask. Give it again to set versions side by side.",
)
@click.option(
    "--backend",
    "backends",
    multiple=True,
    metavar="SPEC",
    help="Such as baseline, local, chat:MODEL@URL or python:MODULE:FUNCTION.",
)
@click.option("--reuse", metavar="RUN", help="Call only for answers that this run does not hold.")
@file_options
@click.option("--split", help="Only the cases of this split.")
@threshold_options
@click.option("--repeats", type=int, help="Separate calls for each case.  [default: 1]")
@click.option("--option-orders", type=int, help="Further passes with a choice's options shuffled.")
@click.option("--option-names", type=int, help="Further passes with a choice's options renamed.")
@click.option("--concurrency", type=int, help="Cases in flight for each backend.  [default: 16]")
@click.option("--budget-ms", type=int, help="The time for one decision, retries included.")
@click.option("--retries", type=int, help="Further attempts after a passing failure.  [default: 2]")
@click.option("--seed", type=int, help="Fixes how options are shuffled.")
@output_option
@json_option
def compare(
    cases: IO[bytes],
    sources: tuple[str, ...],
    backends: tuple[str, ...],
    reuse: str | None,
    pairs: tuple[str, ...],
    threshold: float | None,
    band: tuple[float, float] | None,
    output: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Compare what backends decide on labelled cases. CASES may be - for a pipe."""
    open_store()
    from benchmarks.datasets.describing import describe_in_words
    from benchmarks.datasets.mapping import FIELDS
    from benchmarks.runs.comparing import Comparison, read_definition
    from benchmarks.runs.models import Run
    from judgments.backends.resolve import resolve_spec
    from judgments.core.files.columns import parse_mapping
    from judgments.core.files.options import FileOptions

    read_with = FileOptions.taken_from(given)
    source = Run.numbered(reuse) if reuse else None
    comparison = Comparison(
        [read_definition(each) for each in sources],
        [resolve_spec(text) for text in backends],
        given | {"thresholds": Thresholds.parse(threshold, band)},
        source,
    )
    with seekable(cases) as file:
        run = comparison.launch(file, name_of(cases), mapping=parse_mapping(pairs, FIELDS), options=read_with)
    say(describe_in_words(run.dataset), err=True)
    _carry_out(run, as_json=as_json, output=output)


@click.command()
@click.argument("number", metavar="RUN")
@output_option
@json_option
def resume(number: str, output: Path | None, as_json: bool) -> None:
    """Finish a cancelled, stopped or interrupted run. It keeps its own options."""
    open_store()
    from benchmarks.runs import control
    from benchmarks.runs.models import Run
    from judgments.backends.resolve import resolve_spec
    from judgments.core.backends.function import PYTHON

    run = Run.numbered(number)
    for backend in run.backends.all():
        if backend.spec.protocol == PYTHON and backend.done < backend.total:
            say(f"Importing {backend.spec.model}.", err=True)
            resolve_spec(f"{PYTHON}:{backend.spec.model}")
    control.resume(run, in_process=True)
    _carry_out(run, as_json=as_json, output=output)


@click.command()
@json_option
def runs(as_json: bool) -> None:
    """List the runs, newest first."""
    open_store()
    from benchmarks.runs.summary import listed_runs, summary_of

    if as_json:
        print_json([summary_of(run) for run in listed_runs()])
        return
    for run in listed_runs():
        backends = ", ".join(backend.name for backend in run.backends.all())
        what = f"{run.dataset} × {run.definition}: {backends}{' (example)' if run.is_example else ''}"
        say(f"{run.pk:>4}  {run.created_at:%Y-%m-%d %H:%M}  {run.status:<11}  {what}")


def _carry_out(run: "Run", *, as_json: bool, output: Path | None) -> None:
    from django.db import OperationalError

    from benchmarks.runs import control
    from benchmarks.runs.work import work_to_the_end
    from evalsite.cli.progress import showing_progress

    way_on = f"{run} did not finish. `evalsite resume {run.pk}` continues it."
    try:
        with showing_progress(run):
            work_to_the_end(run)
    except KeyboardInterrupt:
        control.cancel(run)
    except OperationalError:
        click.echo(way_on, err=True)
        raise
    print_report(run, as_json=as_json, output=output)
    if not run.is_complete:
        for backend in run.backends.exclude(stopped_because=""):
            say(f"{backend.name} stopped. {backend.stopped_because}", err=True)
        click.echo(way_on, err=True)
        if run.state == "stopped":
            click.echo(f"To correct a SPEC, run `evalsite compare` again with --reuse {run.pk}.", err=True)
        raise SystemExit(1)
