"""The options that several commands take."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import click

from judgments.core.thresholds import Fallback

EXTENSIONS = (".json", ".jsonl", ".csv", ".html")
FALLBACKS = click.Choice(get_args(Fallback))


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
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
fallback_option = click.option("--fallback", type=FALLBACKS, help="What a guard does without a decision.")
scenario_option = click.option("--scenario", default="", help="Only the cases of this scenario.")
question_option = click.option(
    "--question", "--kind", "kind", default="", help="Only this question, or this kind of an area's items."
)


def threshold_options(command: Callable[..., None]) -> Callable[..., None]:
    threshold = click.option(
        "--threshold", type=float, help="One cut on P(yes), or the least score of a choice."
    )
    band = click.option("--band", type=(float, float), metavar="LO HI", help="No below LO, yes at or above HI.")
    return threshold(band(command))
