"""A whole results table: its rows gathered into cases, backends and repeats."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import msgspec

from benchmarks.datasets.columns import Doubt, Offer, choose
from benchmarks.datasets.samples import Sample
from benchmarks.imports import columns
from benchmarks.imports.choices import DEFAULT_BACKEND, Choices
from benchmarks.imports.labels import Labels, same_label
from benchmarks.imports.rows import Result, Row, RowReader
from benchmarks.runs.options import MAX_PASSES
from judgments.core import sizes
from judgments.core.cases import Case, as_text, digest
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.files.columns import loose_name, natural_order
from judgments.core.files.rows import File

MAX_BACKENDS = 50
MAX_DECISIONS = 10_000_000

_CASE_FIELDS = ("expected", "input", "scenario", "split", "group")

# Rows are kept as bytes, because a million of them may be in memory.
_pack = msgspec.json.Encoder().encode
_unpack_case = msgspec.json.Decoder(Case).decode
unpack_result = msgspec.json.Decoder(Result).decode


def read_table(file: File, choices: Choices, *, most_rows: int | None = None) -> "Table":
    """Raises `InputError` unless every row is good and the rows agree with each other."""
    # JSON rows may differ in their keys: the first status can come after a million rows without.
    sample = Sample(file, holding="results", json_rows=most_rows)
    try:
        return Table(sample, choices, most_rows)
    except _SeveralModelsError as error:
        several = error
    # Models that answer the same cases are backends. Otherwise one backend's model may have changed.
    mapping = columns.map_columns(sample, choices.mapping)
    if "id" in mapping or "input" in mapping:
        table = Table(
            sample, replace(choices, mapping={**choices.mapping, "backend": mapping["model"]}), most_rows
        )
        if table.has_shared_cases:
            return table
    raise InputError(*several.problems)


class Table:
    def __init__(self, sample: Sample, choices: Choices, most_rows: int | None) -> None:
        self.columns = list(sample.columns)
        self.mapping = columns.map_columns(sample, choices.mapping)
        if doubts := columns.doubts(self.columns, self.mapping):
            raise InputError(*(sample.document_doubts() or doubts))
        is_settled = choices.backend or "backend" in choices.mapping or "backend" in self.mapping
        self._model_may_be_backend = not is_settled and list(
            map(loose_name, self.mapping.get("model", []))
        ) == ["model"]
        self._first_model: str | None = None
        self.labels = Labels()
        self.failures: Counter[str] = Counter()
        # Answers, by backend and whether they have a score.
        self.scored: Counter[tuple[str, bool]] = Counter()
        # By backend, repeat and the position of the case.
        self.results: dict[str, dict[str | None, dict[int, bytes]]] = {}
        unnamed = "" if "backend" in self.mapping else DEFAULT_BACKEND
        self._default_backend = choices.backend.strip() or unnamed
        self._repeats: set[str | None] = set()
        self._cases: list[bytes] = []
        self._positions: dict[object, int] = {}
        self._copies: Counter[object] = Counter()
        self._read(sample, most_rows)

    @property
    def repeats(self) -> list[str | None]:
        """In natural order."""
        return sorted(self._repeats, key=lambda repeat: (repeat is not None, natural_order(repeat or "")))

    @property
    def has_shared_cases(self) -> bool:
        """Whether two backends answer one case in the same repeat."""
        for repeat in self._repeats:
            answered = [by_repeat.get(repeat, {}) for by_repeat in self.results.values()]
            if len(set().union(*answered)) < sum(map(len, answered)):
                return True
        return False

    def cases(self) -> Iterator[Case]:
        return map(_unpack_case, self._cases)

    def _read(self, sample: Sample, most_rows: int | None) -> None:
        problems, reader = Problems(), RowReader(self.mapping, sample)
        for line, cells in islice(sample.rows(problems.add), most_rows):
            try:
                self._add(reader.read(line, cells))
            except _SeveralModelsError:
                raise
            except _FatalError as error:
                raise InputError(*problems.found, replace(error.problems[0], line=line)) from None
            except InputError as error:
                problems.add(*(replace(problem, line=line) for problem in error.problems))
        problems.raise_if_any()
        self.has_half_usage = reader.has_half_usage

    def _add(self, row: Row) -> None:
        backend, result = row.backend or self._default_backend, row.result
        if self._model_may_be_backend and result.model:
            self._check_one_model(result.model)
        if not backend:
            remedy = "Fill it in, or name the backend of such rows (--backend NAME)."
            raise InputError(Problem("The row names no backend.", remedy, field="backend"))
        results = self._results_of(backend, row.repeat)
        position = self._position_of(row.case, backend, row.repeat)
        if position in results:
            raise self._ambiguous(row, backend, unpack_result(results[position]).line)
        if len(self._cases) * len(self.results) * len(self._repeats) > MAX_DECISIONS:
            cause = f"Cases times backends times repeats come to more than the limit of {MAX_DECISIONS:,}."
            raise _FatalError(Problem(cause, "Check that the backends share their ids, or divide the file."))
        results[position] = _pack(result)
        self.labels.add(row.case.expected, result, backend)
        if result.outcome == "answered":
            has_score = result.score is not None or result.probability is not None or bool(result.probabilities)
            self.scored[backend, has_score] += 1
        if result.failure:
            self.failures[result.failure.reason] += 1

    def _check_one_model(self, model: str) -> None:
        self._first_model = self._first_model or model
        if model != self._first_model:
            [column] = self.mapping["model"]
            cause = f"Are “{self._first_model[:80]}” and “{model[:80]}” different backends?"
            remedy = (
                f"Say that they are (--map backend={column}), or that one backend changed (--map backend=)."
            )
            offers = (
                Offer("map", f"backend={column}", "Each model is a backend"),
                Offer("map", "backend=", "They are one backend, whose model changed"),
            )
            raise _SeveralModelsError(Doubt(cause, remedy, field="model", offers=offers))

    def _results_of(self, backend: str, repeat: str | None) -> dict[int, bytes]:
        if backend not in self.results:
            if not sizes.is_name(backend):
                remedy = f"Use up to {sizes.MAX_NAME_CHARACTERS} printable characters."
                raise _FatalError(Problem("This cannot be the name of a backend.", remedy, field="backend"))
            self.results[backend] = {}
        if repeat not in self.results[backend]:
            self.results[backend][repeat] = {}
            self._repeats.add(repeat)
            self._check_passes()
        return self.results[backend][repeat]

    def _check_passes(self) -> None:
        limited = {"backend": (self.results, MAX_BACKENDS), "repeat": (self._repeats, MAX_PASSES)}
        for field, (values, limit) in limited.items():
            if len(values) > limit:
                cause = f"There are more than the limit of {limit} {field}s."
                raise _FatalError(Problem(cause, choose(field), field=field))
            if len(values) > 1 and "id" not in self.mapping and "input" not in self.mapping:
                cause = f"There are several {field}s, and nothing says which of their rows are the same case."
                raise _FatalError(Problem(cause, choose("id"), field="id"))

    def _position_of(self, case: Case, backend: str, repeat: str | None) -> int:
        position = self._positions.setdefault(self._identity(case, backend, repeat), len(self._cases))
        packed = _pack(case)
        if position == len(self._cases):
            self._cases.append(packed)
        elif packed != self._cases[position]:
            self._cases[position] = _pack(_merged(_unpack_case(self._cases[position]), case))
        return position

    def _identity(self, case: Case, backend: str, repeat: str | None) -> object:
        if case.id:
            return case.id
        if "id" in self.mapping:
            raise InputError(Problem("The row has no id.", "Fill it in, or remove the row.", field="id"))
        if "backend" not in self.mapping and "repeat" not in self.mapping:
            return len(self._cases)
        # The second time that one backend meets an input is paired with the second time that another does.
        input = digest(case.input)
        self._copies[backend, repeat, input] += 1
        return input, self._copies[backend, repeat, input]

    def _ambiguous(self, row: Row, backend: str, other_line: int) -> InputError:
        cause = f"“{backend}” also answers the case “{row.case.id[:80]}” on line {other_line}"
        if "repeat" in self.mapping:
            return InputError(Problem(f"{cause}, in the same repeat.", "Remove one of the two rows."))
        remedy = (
            "Say which column numbers the repeats (--map repeat=COLUMN) or tells the backends apart "
            "(--map backend=COLUMN), or remove one of the rows."
        )
        return _FatalError(Problem(f"{cause}, so it is ambiguous which answer counts.", remedy))


class _SeveralModelsError(InputError):
    pass


class _FatalError(InputError):
    """Reading on would only report the same again."""


def _merged(known: Case, case: Case) -> Case:
    """Rows of one case may leave a field empty, but may not contradict each other."""
    for field in _CASE_FIELDS:
        old, new = getattr(known, field), getattr(case, field)
        if old is None:
            setattr(known, field, new)
        elif (
            new is not None
            and old != new
            and not (field == "expected" and same_label(as_text(old), as_text(new)))
        ):
            values = f"“{as_text(new)[:60]}” here and “{as_text(old)[:60]}” in an earlier row"
            remedy = "Make them agree, give different cases different ids, or choose another column."
            raise InputError(Problem(f"The case “{case.id[:80]}” has {values}.", remedy, field=field))
    return known
