"""How a file's first rows would be read, before anything is stored."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from benchmarks.datasets.browsing import sent_state
from benchmarks.datasets.case_files import CaseFile
from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.gold import label_doubts
from benchmarks.datasets.samples import SAMPLE_ROWS
from judgments.core.areas import default_area
from judgments.core.cases import Case, as_text
from judgments.core.errors import InputError, Problem, Problems

_SHOWN_CASES = 3


@dataclass
class ShownCase:
    case: Case
    # What a backend receives of it.
    state: Any


@dataclass
class CasesPreview:
    area: str
    columns: list[str]
    mapping: ColumnMapping
    # What must be settled before the file is stored. While one is about the mapping, no row is read.
    doubts: list[Problem]
    problems: list[Problem] = field(default_factory=list)
    examples: list[ShownCase] = field(default_factory=list)
    has_labels: bool = False
    has_splits: bool = False


def preview_of(file: CaseFile) -> CasesPreview:
    problems, area = Problems(), default_area(file.area)
    preview = CasesPreview(file.area, file.columns, file.mapping, file.doubts(), problems.found)
    if preview.doubts:
        return preview
    labels: Counter[str] = Counter()
    try:
        for _, case in islice(file.cases(problems), SAMPLE_ROWS):
            if len(preview.examples) < _SHOWN_CASES:
                preview.examples.append(ShownCase(case, sent_state(case, area)))
            preview.has_labels |= case.expected is not None
            given = case.expected.values() if isinstance(case.expected, dict) else [case.expected]
            labels.update(as_text(label) for label in given if label is not None)
            preview.has_splits |= bool(case.split)
    except InputError as error:
        preview.problems = error.problems
    if area is None:
        preview.doubts = label_doubts(dict(labels.most_common()), None, file.sample.file.options)
    return preview
