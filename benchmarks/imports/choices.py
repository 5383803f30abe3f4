"""What a user may say about the files that they import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.runs.models import Run
from judgments.core.thresholds import Fallback

DEFAULT_BACKEND = "recorded"


@dataclass(frozen=True)
class Choices:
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


class Watcher:
    """Is told how far an import has come, and may stop it by raising. This one does nothing."""

    def has_read(self, rows: int) -> None:
        pass

    def is_storing(self, run: Run) -> None:
        pass


UNWATCHED = Watcher()


class Imported(NamedTuple):
    run: Run
    # What its reader should know about how the files were read.
    notes: list[str]
