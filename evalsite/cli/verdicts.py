from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from evalsite.cli.files import write_new
from evalsite.cli.options import json_option
from evalsite.cli.terminal import open_store, print_json, say
from judgments.core.errors import InputError

if TYPE_CHECKING:
    from judgments.core.backends.base import Backend
    from judgments.core.requirements.verdict import Jury

NOT_APPROVED = 1

_FILE = click.File("rb")


@click.command()
@click.argument("requirements", type=_FILE)
@click.option(
    "--evidence", "files", type=_FILE, multiple=True, help="A text file, or - for standard input. Repeatable."
)
@click.option("--backend", "specs", metavar="SPEC", multiple=True, help="The judge. Several need --rule.")
@click.option("--whole-roster", is_flag=True, help="Ask about all requirements in one call.")
@click.option("--only", metavar="ID", multiple=True, help="Judge just this requirement. Repeatable.")
@click.option("--pass-at", type=float, default=0.8, show_default=True, help="A decision model's cut for PASS.")
@click.option("--fail-at", type=float, default=0.2, show_default=True, help="A decision model's cut for FAIL.")
@click.option("--rule", help="cascade, majority, consensus, all-must-pass, weighted or median.")
@click.option(
    "--weight", "weights", type=float, multiple=True, help="One for each backend, with --rule weighted."
)
@click.option("--replay", type=_FILE, help="Take the replies from an exported verdict, and call nothing.")
@click.option(
    "--budget-ms", type=click.IntRange(1, 86_400_000), help="For all of one backend's calls together."
)
@click.option(
    "--output", type=click.Path(path_type=Path), help="Write the whole verdict to this new JSON file."
)
@json_option
def judge(
    requirements: BinaryIO,
    files: tuple[BinaryIO, ...],
    whole_roster: bool,
    only: tuple[str, ...],
    pass_at: float,
    fail_at: float,
    budget_ms: int | None,
    output: Path | None,
    as_json: bool,
    **judges: Any,
) -> None:
    """Judge evidence against written requirements. Exits 0 only if the verdict is PASS and relied on."""
    if output and (output.exists() or not output.parent.is_dir()):
        raise InputError(f"Cannot write {output}: give a new file in a folder that exists.")
    open_store()
    from judgments.core.requirements.document import definition_from_markdown
    from judgments.core.requirements.evidence import gather, read_named
    from judgments.definitions.models import DefinitionVersion
    from judgments.verdicts.summary import summarise
    from judgments.verdicts.work import open_verdict, reach_verdict

    definition = definition_from_markdown(
        read_named(requirements, _name(requirements)),
        Path(_name(requirements)).stem,
        only=only or None,
        mode="whole-roster" if whole_roster else "structured",
        pass_at=pass_at,
        fail_at=fail_at,
    )
    evidence = gather((_name(file), read_named(file, _name(file))) for file in files)
    jury, replayed = _jury(**judges)
    version = DefinitionVersion.store(definition)
    stored = open_verdict(version, evidence, jury, "command line", in_process=True, is_live=not replayed)
    say(f"{stored}: {'replaying' if replayed else 'asking'} {jury}", err=True)
    reach_verdict(stored, replayed, budget_ms)
    if not stored.is_done:
        raise click.ClickException(f"{stored} was cancelled.")
    if output:
        write_new(output, [stored.export().encode()], copy_of=stored)
    if as_json:
        print_json(summarise(stored))
    else:
        say(str(stored.export()))
    if not stored.is_approved:
        raise click.exceptions.Exit(NOT_APPROVED)


def _jury(
    specs: tuple[str, ...], rule: str | None, weights: tuple[float, ...], replay: BinaryIO | None
) -> "tuple[Jury, list[Backend] | None]":
    from judgments.backends.resolve import resolve_spec
    from judgments.core.requirements.export import Export
    from judgments.core.requirements.replay import replay_of
    from judgments.core.requirements.verdict import Jury

    if bool(specs) == bool(replay):
        raise InputError("Give either --backend or --replay.")
    if replay:
        return replay_of(Export.decode(replay.read(), _name(replay)).verdict)
    return Jury.of([resolve_spec(spec) for spec in specs], rule, weights), None


def _name(file: BinaryIO) -> str:
    return click.format_filename(file.name)
