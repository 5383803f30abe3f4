"""The commands that store a file: of cases, or of recorded results."""

from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import click

from evalsite.cli.files import file_options, name_of, seekable
from evalsite.cli.options import FALLBACKS, json_option, output_option
from evalsite.cli.reports import print_report
from evalsite.cli.terminal import open_store, print_json, say
from judgments.core.files.columns import parse_mapping
from judgments.core.files.options import FileOptions


@click.command()
@click.argument("cases", type=click.File("rb"))
@click.option("--name", help="The dataset to add a version to. The file's name by default.")
@file_options
@click.option("--area", help="Read the file as this area's, if it is not recognised.")
@click.option("--split-seed", type=int, help="Divide cases without a split into calibration and test.")
@json_option
def upload(cases: IO[bytes], pairs: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Store a file of cases as a dataset version. CASES may be - for standard input."""
    open_store()
    from benchmarks.datasets.describing import describe, describe_in_words
    from benchmarks.datasets.mapping import FIELDS
    from benchmarks.datasets.storing import store_file

    mapping, options = parse_mapping(pairs, FIELDS), FileOptions.taken_from(given)
    with seekable(cases) as stream:
        dataset = store_file(stream, name_of(cases), mapping=mapping, options=options, **given)
    if as_json:
        print_json(describe(dataset))
    else:
        say(describe_in_words(dataset))


@click.command("import-results")
@click.argument("path", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@file_options
@click.option("--backend", default="", metavar="NAME", help="The backend of rows that name none.")
@click.option("--name", default="", help="Of the dataset; the file's name by default.")
@click.option(
    "--yes", "yes_label", default="", metavar="LABEL", help="Of two labels, the one that counts as yes."
)
@click.option(
    "--allow-when",
    metavar="ANSWER",
    default="yes",
    help="The answer that lets the action through: yes, no or one of the two labels.  [default: yes]",
)
@click.option("--fallback", type=FALLBACKS, default="deny", help="What a guard does without a decision.")
@click.option("--into", metavar="RUN", help="Set the answers beside this run's, on its cases and labels.")
@output_option
@json_option
def import_results(
    path: Path, pairs: tuple[str, ...], into: str | None, output: Path | None, as_json: bool, **chosen: Any
) -> None:
    """Store recorded answers as a run, and print its report.

    PATH is a results table, - for a pipe, or a folder with AgentScope's manifest.json and rows.jsonl.
    """
    open_store()
    from benchmarks.imports import importing
    from benchmarks.imports.choices import Choices
    from benchmarks.imports.columns import FIELDS
    from benchmarks.runs.models import Run
    from judgments.core.files.rows import File

    options = FileOptions.taken_from(chosen)
    choices = Choices(mapping=parse_mapping(pairs, FIELDS), into=Run.numbered(into) if into else None, **chosen)
    with ExitStack() as opened:
        files = []
        for each in importing.paths_of(path):
            file = opened.enter_context(click.open_file(each, "rb"))
            files.append(File(Path(name_of(file)).name, opened.enter_context(seekable(file)), options))
        run, notes = importing.import_results(files, choices)
    for note in notes:
        say(f"Note: {note}", err=True)
    print_report(run, as_json=as_json, output=output)
