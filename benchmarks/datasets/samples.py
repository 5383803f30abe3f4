"""What a file's first rows show: its columns, the paths inside them, and the tool that exported it."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from benchmarks.datasets.columns import ColumnMapping, GivenMapping, listed
from benchmarks.datasets.presets import Preset, preset_of
from judgments.core import sizes
from judgments.core.cases import as_text, folded
from judgments.core.errors import InputError, Problem, Problems, Reject
from judgments.core.files.columns import find_column
from judgments.core.files.paths import inner_values, is_conversation, value_at
from judgments.core.files.rows import File, Row

SAMPLE_ROWS = 1_000
_ROWS_FOR_PATHS = 20
_MOST_PATHS = 150


class Sample:
    """JSON rows may differ in their keys, so a caller can ask for more of those with `json_rows`."""

    def __init__(
        self,
        file: File,
        *,
        holding: str = "rows",
        json_rows: int | None = SAMPLE_ROWS,
        takes_proposed_rows: bool = False,
    ) -> None:
        # The list that probably holds the rows, where the file is one document of an unknown kind.
        self._proposed_rows = ""
        self.file = file if file.options.rows else self._with_known_rows(file)
        if takes_proposed_rows and self._proposed_rows:
            self.file, self._proposed_rows = file.read_with(rows=self._proposed_rows), ""
        self.preset: Preset | None = None
        self.first_row: Row = {}
        # Each column, with its first value.
        self.columns: dict[str, Any] = {}
        try:
            self._read(SAMPLE_ROWS if file.is_table else json_rows)
        except InputError as error:
            raise InputError(*(self.document_doubts() or error.problems)) from None
        if not self.columns:
            remedy = "Give one JSON object a line, or a table with a header and rows below it."
            raise InputError(Problem(f"The file holds no {holding}.", remedy))

    @property
    def inside(self) -> str:
        return self.preset.inside if self.preset else ""

    @property
    def label_sources(self) -> tuple[str, ...]:
        return self.preset.label_sources if self.preset else ()

    def rows(self, reject: Reject) -> Iterator[tuple[int, Row]]:
        rows = self.file.rows(reject)
        if self.preset and (rewrite := self.preset.rewrite):
            return ((line, each) for line, row in rows for each in rewrite(row))
        return rows

    def add(self, row: Row) -> None:
        self.first_row = self.first_row or row
        if self.inside and isinstance(inner := row.get(self.inside), dict):
            row = {f"{self.inside}.{key}": value for key, value in inner.items()} | row
        for column, value in row.items():
            if self.columns.get(column) in (None, ""):
                self.columns[column] = value
        if len(self.columns) > sizes.MAX_COLUMNS:
            cause = f"The rows have more than the limit of {sizes.MAX_COLUMNS:,} different keys."
            raise InputError(Problem(cause, "Move the keys that vary into the input."))

    def inner_paths(self) -> dict[str, Any]:
        """Each with its first value."""
        paths: dict[str, Any] = {}
        for row in self._first_rows(_ROWS_FOR_PATHS):
            paths = paths | dict(islice(inner_values(row), _MOST_PATHS)) | paths
        return {path: value for path, value in islice(paths.items(), _MOST_PATHS) if path not in self.columns}

    def first_value(self, path: str, most_rows: int | None = None) -> Any:
        values = (value_at(row, path) for row in self._first_rows(most_rows))
        return next((value for value in values if value is not None), None)

    def always_agree(self, one: str, other: str) -> bool:
        """Whether two paths lead to the same label in each of the first rows that has the first."""
        pairs = [(value_at(row, one), value_at(row, other)) for row in self._first_rows(SAMPLE_ROWS)]
        agreements = [folded(as_text(a)) == folded(as_text(b)) for a, b in pairs if a is not None]
        return bool(agreements) and all(agreements)

    def resolve(self, given: GivenMapping) -> ColumnMapping:
        """The given columns in the file's own spelling."""
        mapping = {}
        for field, wanted in given.items():
            names = [wanted] if isinstance(wanted, str) else wanted
            found = [column for name in names if name for column in self._named(name, field)]
            mapping[field] = list(dict.fromkeys(found))
        return mapping

    def preset_mapping(self, paths: Mapping[str, str]) -> ColumnMapping:
        return {field: self._first_filled(alternatives.split()) for field, alternatives in paths.items()}

    def document_doubts(self) -> list[Problem]:
        if not (path := self._proposed_rows):
            return []
        cause = f"The file is one document, and its rows seem to be the list “{path}”."
        return [Problem(cause, f"Choose that list (--rows {path}).", field="rows")]

    def _read(self, most_rows: int | None) -> None:
        problems = Problems()
        rows = islice(self.file.rows(problems.add), most_rows)
        for number, (_, row) in enumerate(rows):
            if number == 0:
                self.preset = preset_of(row, self.file.options.rows)
            for each in self.preset.rewrite(row) if self.preset and self.preset.rewrite else [row]:
                self.add(each)
        if not self.columns:
            problems.raise_if_any()

    def _with_known_rows(self, file: File) -> File:
        for inner in file.inner_lists:
            if (preset := preset_of(inner.first_row, inner.path)) and inner.path in preset.rows:
                self._proposed_rows = ""
                return file.read_with(rows=inner.path)
            if inner.path.partition(".")[0] != "input" and not is_conversation([inner.first_row]):
                self._proposed_rows = self._proposed_rows or inner.path
        return file

    def _first_rows(self, count: int | None) -> Iterator[Row]:
        # Bad rows are named when the file is read in earnest.
        return (row for _, row in islice(self.rows(Problems().add), count))

    def _named(self, name: str, field: str) -> list[str]:
        if (column := find_column(name, self.columns)) is not None:
            return [column]
        if "," in name:
            return [column for part in name.split(",") for column in self._named(part.strip(), field)]
        if "." in name and self.first_value(name) is not None:
            return [name]
        missing = Problem(
            f"There is no column “{name}”.", f"The columns are {listed([*self.columns])}.", field=field
        )
        raise InputError(missing, *self.document_doubts())

    def _first_filled(self, paths: list[str]) -> list[str]:
        for path in paths:
            if path.endswith(".*"):
                parent = path.removesuffix(".*")
                keys = dict.fromkeys(key for row in self._first_rows(None) for key in row[parent])
                return [f"{parent}.{key}" for key in keys]
            if len(paths) == 1 or self.first_value(path, SAMPLE_ROWS) is not None:
                return [path]
        return []
