"""How a file's first rows would be read, before anything is stored."""

from itertools import islice
from typing import Any, NamedTuple

import msgspec

from benchmarks.datasets.browsing import sent_state
from benchmarks.datasets.case_files import CaseFile
from benchmarks.datasets.staging import default_area
from judgments.core.cases import Case
from judgments.core.errors import InputError, Problem, Problems

_CHECKED_CASES = 200
_SHOWN_CASES = 3


class Example(msgspec.Struct):
    case: Case
    # What a backend receives of it.
    state: Any


class Preview(NamedTuple):
    # About the mapping. While there are any, no row is read.
    doubts: list[Problem]
    problems: list[Problem]
    examples: list[Example]
    has_labels: bool = False
    has_splits: bool = False


def preview_of(file: CaseFile) -> Preview:
    if doubts := file.doubts():
        return Preview(doubts, [], [])
    problems, area = Problems(), default_area(file.area)
    preview = Preview([], problems.found, [])
    try:
        for _, case in islice(file.cases(problems), _CHECKED_CASES):
            if len(preview.examples) < _SHOWN_CASES:
                preview.examples.append(Example(case, sent_state(case, area)))
            preview = preview._replace(
                has_labels=preview.has_labels or case.expected is not None,
                has_splits=preview.has_splits or bool(case.split),
            )
    except InputError as error:
        return preview._replace(problems=error.problems)
    return preview
