"""Carrying out a run from a terminal, in this process."""

from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from evalsite.cli.files import file_options, name_of, seekable
from evalsite.cli.options import json_option, output_option, threshold_options
from evalsite.cli.reports import print_report
from evalsite.cli.terminal import open_store, print_json, say
from judgments.core.errors import InputError
from judgments.core.thresholds import Thresholds

if TYPE_CHECKING:
    from benchmarks.runs.models import Run
    from judgments.core.definitions import Definition


@click.command()
@click.argument("cases", type=click.File("rb"))
@click.option("--definition", "source", required=True, metavar="FILE|AREA", help="The questions to ask.")
@click.option(
    "--backend",
    "backends",
    required=True,
    multiple=True,
    metavar="SPEC",
    help="Such as baseline, local, chat:MODEL@URL or python:MODULE:FUNCTION.",
)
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
    source: str,
    backends: tuple[str, ...],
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
    from benchmarks.datasets.storing import on_probation, store_file
    from benchmarks.runs.launch import launch
    from benchmarks.runs.options import RunOptions
    from benchmarks.runs.planning import plan, side_by_side
    from judgments.backends.resolve import resolve_spec
    from judgments.core.areas import BUILT_IN
    from judgments.core.definitions import CUSTOM
    from judgments.core.files.columns import parse_mapping
    from judgments.core.files.options import FileOptions
    from judgments.definitions.models import DefinitionVersion

    read_with = FileOptions.taken_from(given)
    options = RunOptions.checked(**given, thresholds=Thresholds.parse(threshold, band))
    definition, specs = _read_definition(source), [resolve_spec(text) for text in backends]
    area = definition.area if definition.area in BUILT_IN else CUSTOM
    answers = {
        option for question in definition.questions.values() for option in getattr(question, "options", ())
    }
    with seekable(cases) as file:
        dataset = store_file(
            file,
            name_of(cases),
            mapping=parse_mapping(pairs, FIELDS),
            options=read_with,
            known_labels=answers,
            area=area,
            hidden=True,
        )
    with on_probation(dataset):
        planned = plan(dataset, DefinitionVersion.draft(definition), specs, options)
    say(describe_in_words(dataset), err=True)
    run = launch(
        replace(planned, parts=side_by_side(specs, [DefinitionVersion.store(definition)])), in_process=True
    )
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


def _read_definition(source: str) -> "Definition":
    from judgments.core.areas import BUILT_IN
    from judgments.core.definition_files import parse_definition
    from judgments.core.files.text import read_text

    if source in BUILT_IN:
        return BUILT_IN[source].default_definition()
    if not (path := Path(source)).exists() or path.is_dir():
        raise InputError(f"“{source}” is neither a definition file nor an area ({', '.join(BUILT_IN)}).")
    with path.open("rb") as file:
        text = read_text(file, path.name)
    if path.suffix.lower() != ".md":
        return parse_definition(text, path.stem)
    from judgments.core.requirements.document import definition_from_markdown

    return definition_from_markdown(text, path.stem)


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
        raise SystemExit(1)
