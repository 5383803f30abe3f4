"""What a user may say about the files that they import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.staging import UNTOLD, Progress
from benchmarks.datasets.storing import store_file
from benchmarks.runs.models import Run
from judgments.core.files.rows import File
from judgments.core.thresholds import Fallback

DEFAULT_BACKEND = "recorded"


@dataclass(frozen=True)
class CaseChoices:
    """For a file of cases, which becomes a dataset version."""

    name: str
    mapping: Mapping[str, Sequence[str]]
    split_seed: int | None

    def store(self, file: File, progress: Progress = UNTOLD) -> DatasetVersion:
        return store_file(file.stream, file.name, options=file.options, progress=progress, **vars(self))


@dataclass(frozen=True)
class Choices:
    """For results, which become a run."""

    # Of the dataset; empty for that of the file.
    name: str = ""
    mapping: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # For rows that name none.
    backend: str = ""
    # Of two labels, the one that counts as yes.
    yes_label: str = ""
    # The answer that lets the action through: yes, no, or one of the two labels.
    allow_when: str = "yes"
    fallback: Fallback = "deny"
    created_by: str = ""
    # The run to set the answers into, in place of a new one.
    into: Run | None = None


class Watcher(Progress):
    """The progress of results, which also fill a run."""

    def is_storing(self, run: Run) -> None:
        pass


UNWATCHED = Watcher()


class Imported(NamedTuple):
    run: Run
    # What its reader should know about how the files were read.
    notes: list[str]
