"""How the first rows of a results table would be read. Nothing is stored."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from benchmarks.datasets.columns import SAMPLE_ROWS, ColumnMapping
from benchmarks.imports.choices import Choices, File
from benchmarks.imports.columns import map_columns
from benchmarks.imports.labels import Reading
from benchmarks.imports.table import Table, sample_columns, unpack_result
from judgments.core.errors import InputError, Problem

_SHOWN_CASES = 4
_SHOWN_BACKENDS = 3


@dataclass
class Preview:
    # Each column, with its first value.
    columns: dict[str, Any]
    mapping: ColumnMapping
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    backends: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    is_yes_no: bool = False
    rows: list[dict[str, Any]] = field(default_factory=list)


def preview_of(file: File, choices: Choices) -> Preview:
    columns = sample_columns(file)
    preview = Preview(columns, map_columns(list(columns), choices.mapping))
    try:
        table = Table(file, choices, most_rows=SAMPLE_ROWS)
        preview.backends, preview.labels = list(table.results), sorted(table.labels.gold)
        reading = Reading(table.labels, choices)
    except InputError as error:
        preview.problems = error.problems
    else:
        preview.is_yes_no, preview.notes = reading.is_yes_no, reading.notes
        preview.rows = _rows(table, reading)
    return preview


def _rows(table: Table, reading: Reading) -> list[dict[str, Any]]:
    rows = []
    for position, case in enumerate(islice(table.cases(), _SHOWN_CASES)):
        for backend, by_repeat in islice(table.results.items(), _SHOWN_BACKENDS):
            if packed := next(iter(by_repeat.values())).get(position):
                result = unpack_result(packed)
                answer = reading.answer(result)
                rows.append(
                    {
                        "line": result.line,
                        "backend": backend,
                        "expected": reading.names.get(case.expected),
                        "status": result.outcome,
                        "answer": answer.pick,
                        "score": answer.probability_of_pick,
                        "probability": answer.probability,
                    }
                )
    return sorted(rows, key=lambda row: row["line"])
