"""Importing recorded results from a terminal."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from evalsite.cli.files import file_options, name_of, seekable
from evalsite.cli.options import FALLBACKS, json_option, output_option
from evalsite.cli.reports import print_report
from evalsite.cli.terminal import open_store, say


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
    from judgments.core.files.columns import parse_mapping
    from judgments.core.files.options import FileOptions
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
