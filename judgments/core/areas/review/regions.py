"""The code under review, and the regions of it in which a finding can lie."""

import re
from typing import Annotated, Literal, NamedTuple

import msgspec

from judgments.core.areas.toolkit.rows import Fields, check_unique

MAX_FILES, MAX_REGIONS, MAX_CHARACTERS = 50, 128, 100_000
REGION_LINES, CHUNK_LINES = 80, 160
HUNK_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")

Side = Literal["NEW", "OLD"]


class Region(NamedTuple):
    side: Side
    first_line: int
    last_line: int
    text: str

    def __str__(self) -> str:
        return f"lines {self.first_line} to {self.last_line} of the {self.side.lower()} file"


class Text(Fields):
    path: Annotated[str, msgspec.Meta(min_length=1)]
    text: str

    def __post_init__(self) -> None:
        if re.match(r"[/\\]|[A-Za-z]:", self.path) or ".." in re.split(r"[/\\]", self.path):
            raise ValueError(f"The path “{self.path}” must be relative and stay inside the project")


class File(Text):
    related_tests: list[str] = []


class Submission(Fields):
    # In CHANGES each text is one file's unified diff; in CODEBASE it is a whole file.
    mode: Literal["CHANGES", "CODEBASE"]
    files: Annotated[list[File], msgspec.Meta(min_length=1, max_length=MAX_FILES)]
    tests: list[Text] = []

    def __post_init__(self) -> None:
        check_unique((file.path for file in self.files), "path")
        check_unique((test.path for test in self.tests), "test path")
        related = {path for file in self.files for path in file.related_tests}
        if missing := related - {test.path for test in self.tests}:
            raise ValueError(f"The related test “{min(missing)}” is not among “tests”")

    @property
    def is_diff(self) -> bool:
        return self.mode == "CHANGES"

    def regions(self, file: File) -> dict[str, Region]:
        """By name. A file that cannot be reviewed has none."""
        if not file.text.strip() or len(file.text) > MAX_CHARACTERS:
            return {}
        prefix, found = ("hunk_", hunks(file.text)) if self.is_diff else ("R", slices(file.text, REGION_LINES))
        named = {f"{prefix}{number}": region for number, region in enumerate(found, 1)}
        return named if len(named) <= MAX_REGIONS else {}

    def chunks(self, file: File) -> list[Region]:
        """The parts in which a file is screened."""
        if not (regions := list(self.regions(file).values())):
            return []
        return [regions[0]._replace(text=file.text)] if self.is_diff else slices(file.text, CHUNK_LINES)


def slices(text: str, size: int) -> list[Region]:
    lines = _lines(text)
    parts = {start: lines[start : start + size] for start in range(0, len(lines), size)}
    return [Region("NEW", start + 1, start + len(part), "\n".join(part)) for start, part in parts.items()]


def hunks(diff: str) -> list[Region]:
    """The diff's hunks, or none if any hunk has more or fewer lines than its header says."""
    blocks: list[list[str]] = []
    for line in _lines(diff):
        if line.startswith("@@"):
            blocks.append([line])
        elif blocks:
            blocks[-1].append(line)
    regions = [region for block in blocks if (region := _hunk(block))]
    return regions if len(regions) == len(blocks) else []


def _hunk(lines: list[str]) -> Region | None:
    if not (header := HUNK_HEADER.match(lines[0])):
        return None
    old_start, old_count, new_start, new_count = (int(number or 1) for number in header.groups())
    # Editors strip the lone space of an unchanged blank line.
    marks = "".join(line[:1] or " " for line in lines[1:] if not line.startswith("\\"))
    same, removed, added = marks.count(" "), marks.count("-"), marks.count("+")
    has_other_marks = same + removed + added < len(marks)
    if not marks or has_other_marks or same + removed != old_count or same + added != new_count:
        return None
    if new_count == 0:
        return Region("OLD", old_start, old_start + old_count - 1, "\n".join(lines))
    return Region("NEW", new_start, new_start + new_count - 1, "\n".join(lines))


def _lines(text: str) -> list[str]:
    """Unlike `splitlines`, this leaves form feeds and the like inside their lines, as git does."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")
