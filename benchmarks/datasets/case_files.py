"""Reading a user's file as cases."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchmarks.datasets import mapping as mappings
from benchmarks.datasets.case_labels import CaseLabels
from benchmarks.datasets.columns import GivenMapping, choose, unused
from benchmarks.datasets.samples import Sample
from judgments.core.areas import AREAS, BUILT_IN, recognise
from judgments.core.cases import Case, as_text
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.files.paths import value_at
from judgments.core.files.rows import File, Row
from judgments.core.workflows import task_gold


class CaseFile:
    """A file with the columns, area and mapping that its first rows show."""

    def __init__(self, file: File, given: GivenMapping | None = None, area: str | None = None) -> None:
        self.sample = Sample(file, holding="cases")
        self.area = area or _area_of(self.sample.first_row, given)
        if self.area not in AREAS:
            raise InputError(Problem(f"There is no area “{area}”.", f"Choose one of {', '.join(AREAS)}."))
        self._is_table = file.is_table
        self._chosen = self.mapping = mappings.resolve(self.sample, given or {})
        if self.area == CUSTOM:
            self.mapping = mappings.suggest(self.sample, self._chosen)

    @property
    def columns(self) -> list[str]:
        return list(self.sample.columns)

    @property
    def unused_columns(self) -> list[str]:
        return unused(self.columns, self.mapping) if self.area == CUSTOM else []

    def doubts(self) -> list[Problem]:
        if self.area != CUSTOM:
            return []
        doubts = mappings.doubts(self.sample, self.mapping)
        return doubts if self.mapping.get("input") else self.sample.document_doubts() or doubts

    def cases(self, problems: Problems) -> Iterator[tuple[int, Case]]:
        """Each good case, after its line. The faults of the others are added to `problems`."""
        if doubts := self.doubts():
            raise InputError(*doubts)
        labels = CaseLabels(self.sample, self._label_values())
        for line, row in self.sample.rows(problems.add):
            if self.area == CUSTOM and not row.keys() <= self.sample.columns.keys():
                self._map_new_keys(row, line)
            try:
                case = self._mapped_case(row, labels) if self.area == CUSTOM else self._built_in_case(row)
                task_gold(case)
            except InputError as error:
                problems.add(*(replace(problem, line=line) for problem in error.problems))
            else:
                yield line, case

    def _built_in_case(self, row: Row) -> Case:
        renamed = {field: self._value(row, field) for field in self.mapping}
        return BUILT_IN[self.area].read_case(row | renamed)

    def _mapped_case(self, row: Row, labels: CaseLabels) -> Case:
        if (input := self._value(row, "input")) is None:
            field = ", ".join(self.mapping["input"])
            raise InputError(Problem("The case has no input.", "Fill it in, or remove the row.", field=field))
        task = self._value(row, "task")
        return Case(
            input=input,
            id=self._name(row, "id") or "",
            expected=labels.read(self._value(row, "expected"), "expected"),
            scenario=self._name(row, "scenario"),
            split=self._name(row, "split"),
            group=self._name(row, "group"),
            baseline=labels.read(self._value(row, "baseline"), "baseline"),
            reason=self._name(row, "reason"),
            task=task if isinstance(task, dict) else None,
        )

    def _map_new_keys(self, row: Row, line: int) -> None:
        """JSON rows may differ in their keys: the first label can come after a million cases without."""
        self.sample.add(row)
        suggested = mappings.suggest(self.sample, self._chosen)
        if mappings.takes_reply(self.mapping) and not mappings.takes_reply(suggested):
            cause = "This row has a label, and those above were labelled by the assistant's last turn."
            raise InputError(Problem(cause, choose("expected"), line))
        self.mapping = suggested | self.mapping

    def _label_values(self) -> Iterator[Any]:
        return (self._value(row, "expected") for _, row in self.sample.rows(lambda _: None))

    def _value(self, row: Row, field: str) -> Any:
        """As given. Several columns make an object; None if all are empty."""
        if not (columns := self.mapping.get(field)):
            return None
        if len(columns) > 1:
            return self._object(row, columns)
        value = value_at(row, columns[0])
        return None if self._is_empty(value) else value

    def _object(self, row: Row, columns: list[str]) -> Row | None:
        """Paths are named by their last step, unless two would share it."""
        names = [column if column in row else column.rpartition(".")[2] for column in columns]
        values = {}
        for name, column in zip(names if len(set(names)) == len(names) else columns, columns, strict=True):
            if (value := value_at(row, column)) is not None or column in row:
                values[name] = value
        return None if all(map(self._is_empty, values.values())) else values

    def _is_empty(self, value: Any) -> bool:
        return value is None or (self._is_table and isinstance(value, str) and not value.strip())

    def _name(self, row: Row, field: str) -> str | None:
        value = self._value(row, field)
        return None if value is None else as_text(value).strip() or None


def _area_of(first_row: Row, given: GivenMapping | None) -> str:
    """Whoever points the input at a column is not using an area's own format."""
    recognised = None if given and "input" in given else recognise(first_row)
    return recognised.name if recognised else CUSTOM
