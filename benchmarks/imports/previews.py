"""How the first rows of a results table would be read. Nothing is stored."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from benchmarks.datasets.columns import SAMPLE_ROWS, ColumnMapping, File
from benchmarks.imports.choices import Choices
from benchmarks.imports.columns import map_columns
from benchmarks.imports.labels import Meaning
from benchmarks.imports.rows import Outcome
from benchmarks.imports.table import Table, sample_columns, unpack_result
from judgments.core.errors import InputError, Problem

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
    rows: list[ShownResult] = field(default_factory=list)


def preview_of(file: File, choices: Choices) -> ResultsPreview:
    columns = sample_columns(file)
    preview = ResultsPreview(columns, map_columns(list(columns), choices.mapping))
    try:
        table = Table(file, choices, most_rows=SAMPLE_ROWS)
        preview.backends, preview.labels = list(table.results), sorted(table.labels.gold)
        meaning = Meaning(table.labels, choices)
    except InputError as error:
        preview.problems = error.problems
    else:
        preview.is_yes_no, preview.notes = meaning.is_yes_no, meaning.notes
        preview.rows = _rows(table, meaning)
    return preview


def _rows(table: Table, meaning: Meaning) -> list[ShownResult]:
    rows = []
    for position, case in enumerate(islice(table.cases(), _SHOWN_CASES)):
        for backend, by_repeat in islice(table.results.items(), _SHOWN_BACKENDS):
            if packed := next(iter(by_repeat.values())).get(position):
                result = unpack_result(packed)
                answer, expected = meaning.answer(result), meaning.names.get(case.expected)
                answered = answer.pick, answer.probability_of_pick, answer.probability
                rows.append(ShownResult(result.line, backend, expected, result.outcome, *answered))
    return sorted(rows, key=lambda row: row.line)
