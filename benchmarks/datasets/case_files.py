"""Reading a user's file as cases."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import msgspec

from benchmarks.datasets import mapping as mappings
from benchmarks.datasets.columns import GivenMapping, sample_of, unused
from judgments.core.areas import AREAS, BUILT_IN, recognise
from judgments.core.cases import Case, as_text
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.files.columns import find_column
from judgments.core.files.rows import read_rows
from judgments.core.workflows import task_gold

_NO_CASES = Problem(
    "The file holds no cases.", "Give one JSON object a line, or a table with a header and a row for each case."
)


class CaseFile:
    """A seekable file, with the columns, area and mapping that its first rows show."""

    def __init__(
        self, stream: IO[bytes], filename: str, given: GivenMapping | None = None, area: str | None = None
    ) -> None:
        self._stream, self._filename = stream, filename
        self.sample = sample_of(stream, filename, if_empty=_NO_CASES)
        self.area = area or _area_of(self.sample.first_row, given)
        if self.area not in AREAS:
            raise InputError(Problem(f"There is no area “{area}”.", f"Choose one of {', '.join(AREAS)}."))
        self.mapping = mappings.resolve(self.columns, given or {})
        if self.area == CUSTOM:
            self.mapping = mappings.suggest(self.columns, self.mapping)

    @property
    def columns(self) -> list[str]:
        return list(self.sample.columns)

    @property
    def unused_columns(self) -> list[str]:
        return unused(self.columns, self.mapping) if self.area == CUSTOM else []

    def doubts(self) -> list[Problem]:
        return mappings.doubts(self.columns, self.mapping) if self.area == CUSTOM else []

    def cases(self, problems: Problems) -> Iterator[tuple[int, Case]]:
        """Each good case, after its line. The faults of the others are added to `problems`."""
        if doubts := self.doubts():
            raise InputError(*doubts)
        self._stream.seek(0)
        for line, row in read_rows(self._stream, self._filename, problems.add):
            try:
                case = self._mapped_case(row) if self.area == CUSTOM else self._built_in_case(row)
                task_gold(case)
            except InputError as error:
                problems.add(*(replace(problem, line=line) for problem in error.problems))
            else:
                yield line, case

    def _built_in_case(self, row: dict[str, Any]) -> Case:
        renamed = {field: self._value(row, field) for field in self.mapping}
        return BUILT_IN[self.area].read_case(row | renamed)

    def _mapped_case(self, row: dict[str, Any]) -> Case:
        if not self.sample.is_table:
            self._map_new_keys(row)
        if (input := self._value(row, "input")) is None:
            field = ", ".join(self.mapping["input"])
            raise InputError(Problem("The case has no input.", "Fill it in, or remove the row.", field=field))
        task = self._value(row, "task")
        return Case(
            input=input,
            id=self._name(row, "id") or "",
            expected=self._label(row, "expected"),
            scenario=self._name(row, "scenario"),
            split=self._name(row, "split"),
            group=self._name(row, "group"),
            baseline=self._label(row, "baseline"),
            reason=self._name(row, "reason"),
            task=task if isinstance(task, dict) else None,
        )

    def _map_new_keys(self, row: dict[str, Any]) -> None:
        """JSON rows may differ in their keys: the first label can come after a million cases without."""
        if not row.keys() <= self.sample.columns.keys():
            self.sample.add(row)
            self.mapping = mappings.suggest(self.columns, self.mapping)

    def _value(self, row: dict[str, Any], field: str) -> Any:
        """As given. Several columns make an object; None if all are empty."""
        if not (columns := self.mapping.get(field)):
            return None
        if len(columns) > 1:
            values = {column: row[column] for column in columns if column in row}
            return None if all(map(self._is_empty, values.values())) else values
        column = columns[0] if columns[0] in row else find_column(columns[0], row)
        return None if column is None or self._is_empty(row[column]) else row[column]

    def _is_empty(self, value: Any) -> bool:
        return not value.strip() if self.sample.is_table else value is None

    def _name(self, row: dict[str, Any], field: str) -> str | None:
        value = self._value(row, field)
        return None if value is None else as_text(value).strip() or None

    def _label(self, row: dict[str, Any], field: str) -> Any:
        value = self._value(row, field)
        if self.sample.is_table and isinstance(value, str) and value.startswith("{"):
            # A cell can hold a map from question to label only as JSON.
            with suppress(msgspec.DecodeError, RecursionError):
                value = msgspec.json.decode(value, type=dict[str, str | bool | int | float | None])
        if not isinstance(value, dict):
            return _trimmed(value)
        labels = {question: _trimmed(label) for question, label in value.items()}
        return labels if any(label is not None for label in labels.values()) else None


def _trimmed(label: Any) -> Any:
    return label.strip() or None if isinstance(label, str) else label


def _area_of(first_row: dict[str, Any], given: GivenMapping | None) -> str:
    """Whoever points the input at a column is not using an area's own format."""
    recognised = None if given and "input" in given else recognise(first_row)
    return recognised.name if recognised else CUSTOM
