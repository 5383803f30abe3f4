"""The one way in for recorded results, from a page, the API or the command."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.imports.agentscope import read_recording
from benchmarks.imports.agentscope_import import import_recording
from benchmarks.imports.choices import UNWATCHED, Choices, Imported, Watcher
from benchmarks.imports.table_import import import_table
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.files.rows import File, Format, Row

MANIFEST, ROWS = "manifest.json", "rows.jsonl"


def import_results(files: Sequence[File], choices: Choices, watcher: Watcher = UNWATCHED) -> Imported:
    """One results table, or AgentScope's manifest and rows. A refusal stores nothing."""
    if len(files) == 1:
        require_table(files[0])
        return import_table(files[0], choices, watcher)
    manifests = [file for file in files if file.name.lower().endswith(".json")]
    if len(files) != 2 or len(manifests) != 1:
        remedy = f"Give one results table, or AgentScope's {MANIFEST} and {ROWS}."
        raise InputError(Problem(f"These {len(files)} files are not one set of results.", remedy))
    if choices != Choices(name=choices.name, created_by=choices.created_by):
        cause = "AgentScope's files name their own columns, backends, labels and fallback."
        raise InputError(Problem(cause, "Give no option but the name."))
    [rows] = [file for file in files if file is not manifests[0]]
    return import_recording(read_recording(manifests[0], rows), choices, watcher)


def require_table(file: File) -> None:
    columns: Row = {}
    if file.format is Format.JSON:
        with suppress(InputError):
            _, columns = next(file.read_with(rows="").rows(Problems().add), (0, columns))
    if "dataSha256" in columns or {"judgments", "gateMillis"} <= columns.keys():
        cause = f"{file.name} is one half of a run of AgentScope's benchmark."
        raise InputError(Problem(cause, f"Give {MANIFEST} and {ROWS} together."))


def paths_of(path: Path) -> list[Path]:
    """The files that a path stands for: itself, or both of AgentScope's."""
    folder = path if path.is_dir() else path.parent
    pair = [folder / MANIFEST, folder / ROWS]
    if not path.is_dir():
        return pair if path in pair and all(each.is_file() for each in pair) else [path]
    if missing := [each.name for each in pair if not each.is_file()]:
        remedy = "Name a results file, or a folder that AgentScope's benchmark wrote."
        raise InputError(Problem(f"The folder {path} has no {' and no '.join(missing)}.", remedy))
    return pair
