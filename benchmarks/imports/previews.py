"""How the first rows of a results table would be read. Nothing is stored."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.samples import SAMPLE_ROWS, Sample
from benchmarks.imports.choices import Choices
from benchmarks.imports.columns import map_columns
from benchmarks.imports.label_sets import LabelSets, meaning_of
from benchmarks.imports.labels import Meaning
from benchmarks.imports.rows import Outcome
from benchmarks.imports.table import Table, read_table
from judgments.core.errors import InputError, Problem
from judgments.core.files.rows import File
from judgments.core.questions import Answer

_SHOWN_CASES = 4
_SHOWN_BACKENDS = 3


@dataclass
class ShownResult:
    line: int
    backend: str
    expected: str | None
    status: Outcome
    answer: str | None
    score: float | None
    probability: float | None


@dataclass
class ResultsPreview:
    # Each column, with its first value.
    columns: dict[str, Any]
    mapping: ColumnMapping
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    backends: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    is_yes_no: bool = False
    # The table's own labels for the two.
    yes_and_no: tuple[str, str] | None = None
    rows: list[ShownResult] = field(default_factory=list)


def preview_of(file: File, choices: Choices) -> ResultsPreview:
    sample = Sample(file, holding="results")
    preview = ResultsPreview(sample.columns, map_columns(sample, choices.mapping))
    try:
        table = read_table(sample.file, choices, most_rows=SAMPLE_ROWS)
        preview.mapping = table.mapping
        preview.backends, preview.labels = list(table.passes), sorted(table.labels.gold)
        meaning = meaning_of(table.labels, choices, file.options)
    except InputError as error:
        preview.problems = error.problems
    else:
        preview.notes, preview.rows = meaning.notes, _rows(table, meaning)
        if isinstance(meaning, Meaning) and meaning.is_yes_no:
            preview.is_yes_no, preview.yes_and_no = True, meaning.yes_and_no
    return preview


def _rows(table: Table, meaning: Meaning | LabelSets) -> list[ShownResult]:
    rows = []
    shown = islice(table.passes.items(), _SHOWN_BACKENDS)
    first = {backend: table.results(backend, next(iter(repeats)), stretch=0) for backend, repeats in shown}
    for position, case in enumerate(islice(table.cases(), _SHOWN_CASES)):
        for backend, results in first.items():
            if result := results.get(position):
                if isinstance(meaning, Meaning):
                    answer, expected = meaning.answer(result), meaning.expected(case.expected)
                else:
                    answer = Answer(pick=result.answer or _joined(result.several))
                    expected = _joined(case.expected)
                answered = answer.pick, answer.probability_of_pick, answer.probability
                rows.append(ShownResult(result.line, backend, expected, result.outcome, *answered))
    return sorted(rows, key=lambda row: row.line)


def _joined(labels: list[str] | str | None) -> str | None:
    return ", ".join(labels) or "no label applies" if isinstance(labels, list) else labels
