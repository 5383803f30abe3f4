"""From a file of cases, definitions and backends to a launched run: the job of the command and of Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import msgspec

from benchmarks.datasets.storing import on_probation, store_file
from benchmarks.runs.launch import launch
from benchmarks.runs.models import Run
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import Part, plan, side_by_side
from benchmarks.runs.reuse import Reuse, parts_of
from judgments.core.areas import BUILT_IN
from judgments.core.backends.base import BackendSpec
from judgments.core.definition_files import parse_definition
from judgments.core.definitions import CUSTOM, Definition
from judgments.core.errors import InputError
from judgments.core.files.text import read_text
from judgments.definitions.models import DefinitionVersion


@dataclass(frozen=True)
class Comparison:
    """With a run to `reuse`, its backends and options stand in for missing ones, and so do its definitions."""

    definitions: Sequence[Definition]
    specs: Sequence[BackendSpec]
    # As `RunOptions.checked` takes them.
    options: Mapping[str, Any]
    reuse: Run | None = None

    def launch(self, file: IO[bytes], filename: str, **reading: Any) -> Run:
        """For the caller to carry out. `reading` is for `store_file`. A refusal stores nothing."""
        options, drafts = (
            self._options(),
            self._parts([DefinitionVersion.draft(each) for each in self.definitions]),
        )
        asked = [part.definition.definition for part in drafts]
        questions = [question for each in asked for question in each.questions.values()]
        dataset = store_file(
            file,
            filename,
            known_labels={option for question in questions for option in getattr(question, "options", ())},
            area=asked[0].area if asked[0].area in BUILT_IN else CUSTOM,
            hidden=True,
            **reading,
        )
        reuse = Reuse(self.reuse, dataset) if self.reuse else None
        with on_probation(dataset):
            planned = reuse.plan(drafts, options) if reuse else plan(dataset, drafts, options)
        planned = replace(
            planned, parts=self._parts([DefinitionVersion.store(each) for each in self.definitions])
        )
        return reuse.launch(planned, in_process=True) if reuse else launch(planned, in_process=True)

    def _parts(self, versions: list[DefinitionVersion]) -> list[Part]:
        if self.specs and (versions or self.reuse):
            return side_by_side(self.specs, versions or (self.reuse.definitions if self.reuse else []))
        if self.reuse and not versions:
            return parts_of(self.reuse)
        raise InputError("Give a definition (--definition) and at least one backend (--backend).")

    def _options(self) -> RunOptions:
        given = RunOptions.checked(**self.options)
        if self.specs or not self.reuse:
            return given
        usual = RunOptions().thresholds
        stated = [name for name, value in self.options.items() if value not in (None, usual)]
        return msgspec.structs.replace(self.reuse.options, **{name: getattr(given, name) for name in stated})


def read_definition(source: str) -> Definition:
    """From a file, or the name of a built-in area."""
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
