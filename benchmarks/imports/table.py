"""A whole results table: its rows gathered into cases, backends and repeats."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sized
from copy import copy
from dataclasses import dataclass, replace
from itertools import islice

from benchmarks.datasets.columns import Doubt, Offer, choose
from benchmarks.datasets.samples import Sample
from benchmarks.imports import columns
from benchmarks.imports.choices import DEFAULT_BACKEND, UNWATCHED, Choices, Watcher
from benchmarks.imports.labels import Labels, same_label
from benchmarks.imports.rows import Cells, Result, Row, RowReader
from benchmarks.imports.shelf import Entry, Shelf
from benchmarks.runs.options import MAX_PASSES
from benchmarks.runs.planning import MAX_BATCH_CASES
from judgments.core import sizes
from judgments.core.cases import Case, as_text, digest
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.files.columns import loose_name, natural_order
from judgments.core.files.rows import File

MAX_BACKENDS = 50
MAX_DECISIONS = 10_000_000

_CASE_FIELDS = ("expected", "input", "scenario", "split", "group")

# Rows are read a chunk at a time: so many, or fewer if the first is large.
_CHUNK_ROWS, _CHUNK_CHARACTERS = 2_000, 2_000_000


@dataclass
class Pass:
    """One backend's rows in one repeat."""

    backend: str
    repeat: str | None
    number: int
    rows: int = 0
    # Of its answers.
    with_score: int = 0
    without_score: int = 0


def read_table(
    file: File, choices: Choices, *, most_rows: int | None = None, watcher: Watcher = UNWATCHED
) -> "Table":
    """Raises `InputError` unless every row is good and the rows agree with each other."""
    # JSON rows may differ in their keys: the first status can come after a million rows without.
    sample = Sample(file, holding="results", json_rows=most_rows)
    try:
        return Table(sample, choices, most_rows, watcher)
    except _SeveralModelsError as error:
        several = error
    # Models that answer the same cases are backends. Otherwise one backend's model may have changed.
    mapping = columns.map_columns(sample, choices.mapping)
    if "id" in mapping or "input" in mapping:
        by_model = replace(choices, mapping={**choices.mapping, "backend": mapping["model"]})
        table = Table(sample, by_model, most_rows, watcher)
        if table.has_shared_cases:
            return table
    raise InputError(*several.problems)


class Table:
    def __init__(self, sample: Sample, choices: Choices, most_rows: int | None, watcher: Watcher) -> None:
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
        # By backend and repeat.
        self.passes: dict[str, dict[str | None, Pass]] = {}
        self.case_count = 0
        # Pairs of a case and a repeat that some backend has a row for.
        self.slots = 0
        unnamed = "" if "backend" in self.mapping else DEFAULT_BACKEND
        self._default_backend = choices.backend.strip() or unnamed
        # For each repeat, the bits of its passes; see `Entry`.
        self._repeats: dict[str | None, int] = {}
        self._shelf = Shelf()
        # What the chunk in hand adds to the shelf.
        self._entries: dict[str, Entry] = {}
        self._blocks: defaultdict[tuple[int, int], dict[int, Result]] = defaultdict(dict)
        self._read(sample, most_rows, watcher)

    @property
    def repeats(self) -> list[str | None]:
        """In natural order."""
        return sorted(self._repeats, key=lambda repeat: (repeat is not None, natural_order(repeat or "")))

    @property
    def has_shared_cases(self) -> bool:
        """Whether two backends answer one case in the same repeat."""
        return self.slots < sum(each.rows for own in self.passes.values() for each in own.values())

    @property
    def stretches(self) -> range:
        """Their numbers. A stretch holds as many cases as a batch."""
        return range(-(-self.case_count // MAX_BATCH_CASES))

    def cases(self) -> Iterator[Case]:
        return self._shelf.cases()

    def results(self, backend: str, repeat: str | None, stretch: int) -> dict[int, Result]:
        """By the position of the case."""
        found = self.passes[backend].get(repeat)
        return self._shelf.results(stretch, found.number) if found else {}

    def _read(self, sample: Sample, most_rows: int | None, watcher: Watcher) -> None:
        problems, reader, count = Problems(), RowReader(self.mapping, sample), 0
        for lines, rows in _chunks(sample, most_rows, problems):
            try:
                read = list(reader.read(lines, rows))
            except InputError:
                for line, row in zip(lines, rows, strict=True):
                    self._add_all(_read_alone(reader, line, row, problems), problems)
            else:
                self._add_all(read, problems)
            watcher.has_read(count := count + len(rows))
        problems.raise_if_any()
        self.has_half_usage = reader.has_half_usage

    def _add_all(self, rows: list[Row], problems: Problems) -> None:
        identities = self._identities(rows)
        self._entries = self._shelf.entries(set(identities))
        for identity, (case, backend, repeat, result) in zip(identities, rows, strict=True):
            try:
                self._add(identity, case, backend or self._default_backend, repeat, result)
            except _SeveralModelsError:
                raise
            except _FatalError as error:
                raise InputError(*problems.found, replace(error.problems[0], line=result.line)) from None
            except InputError as error:
                problems.add(*(replace(problem, line=result.line) for problem in error.problems))
        self._shelf.put_entries(self._entries)
        self._shelf.put_results(self._blocks)
        self._blocks.clear()

    def _add(self, identity: str, case: Case, backend: str, repeat: str | None, result: Result) -> None:
        if self._model_may_be_backend and result.model:
            self._check_one_model(result.model)
        try:
            own, has_grown = self.passes[backend][repeat], False
        except KeyError:
            own, has_grown = self._new_pass(backend, repeat), True
        if not identity:
            raise InputError(Problem("The row has no id.", "Fill it in, or remove the row.", field="id"))
        if (entry := self._entries.get(identity)) is None:
            entry = self._entries[identity] = Entry(self.case_count, case)
            self.case_count, has_grown = self.case_count + 1, True
        elif entry.case != case:
            entry.case = _merged(entry.case, case)
        if entry.passes >> own.number & 1:
            raise self._ambiguous(own, entry)
        if has_grown and self.case_count * len(self.passes) * len(self._repeats) > MAX_DECISIONS:
            cause = f"Cases times backends times repeats come to more than the limit of {MAX_DECISIONS:,}."
            raise _FatalError(Problem(cause, "Check that the backends share their ids, or divide the file."))
        if not entry.passes & self._repeats[repeat]:
            self.slots += 1
        entry.passes |= 1 << own.number
        self._blocks[entry.position // MAX_BATCH_CASES, own.number][entry.position] = result
        self.labels.add(case.expected, result, backend)
        own.rows += 1
        if result.failure:
            self.failures[result.failure.reason] += 1
        elif result.score is not None or result.probability is not None or result.probabilities:
            own.with_score += 1
        elif result.outcome == "answered":
            own.without_score += 1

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

    def _new_pass(self, backend: str, repeat: str | None) -> Pass:
        if not backend:
            remedy = "Fill it in, or name the backend of such rows (--backend NAME)."
            raise InputError(Problem("The row names no backend.", remedy, field="backend"))
        if not sizes.is_name(backend):
            remedy = f"Use up to {sizes.MAX_NAME_CHARACTERS} printable characters."
            raise _FatalError(Problem("This cannot be the name of a backend.", remedy, field="backend"))
        new = Pass(backend, repeat, number=sum(map(len, self.passes.values())))
        self.passes.setdefault(backend, {})[repeat] = new
        self._repeats[repeat] = self._repeats.get(repeat, 0) | 1 << new.number
        self._check_passes()
        return new

    def _check_passes(self) -> None:
        limited: dict[str, tuple[Sized, int]] = {
            "backend": (self.passes, MAX_BACKENDS),
            "repeat": (self._repeats, MAX_PASSES),
        }
        for field, (values, limit) in limited.items():
            if len(values) > limit:
                cause = f"There are more than the limit of {limit} {field}s."
                raise _FatalError(Problem(cause, choose(field), field=field))
            if len(values) > 1 and "id" not in self.mapping and "input" not in self.mapping:
                cause = f"There are several {field}s, and nothing says which of their rows are the same case."
                raise _FatalError(Problem(cause, choose("id"), field="id"))

    def _identities(self, rows: list[Row]) -> list[str]:
        """Equal for the rows of one case, and empty for a row that lacks its id."""
        if "id" in self.mapping:
            return [row[0].id for row in rows]
        if "backend" not in self.mapping and "repeat" not in self.mapping:
            return [str(self.case_count + offset) for offset in range(len(rows))]
        # The second time that one backend meets an input is paired with the second time that another does.
        inputs = [digest(row[0].input) for row in rows]
        meetings = [
            repr((input, backend or self._default_backend, repeat))
            for input, (_, backend, repeat, _) in zip(inputs, rows, strict=True)
        ]
        return [f"{input} {time}" for input, time in zip(inputs, self._shelf.count(meetings), strict=True)]

    def _ambiguous(self, own: Pass, entry: Entry) -> InputError:
        place = entry.position // MAX_BATCH_CASES, own.number
        other = (self._shelf.results(*place) | self._blocks[place])[entry.position]
        cause = f"“{own.backend}” also answers the case “{entry.case.id[:80]}” on line {other.line}"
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


def _chunks(
    sample: Sample, most_rows: int | None, problems: Problems
) -> Iterator[tuple[list[int], list[Cells]]]:
    """Lines and rows. What the reader rejects joins `problems` only after the rows above it were handed out."""
    rejected, size = Problems(), 0
    lines: list[int] = []
    rows: list[Cells] = []
    fault = None
    try:
        for line, row in islice(sample.rows(rejected.add), most_rows):
            if len(rows) >= size or rejected.found:
                if rows:
                    yield lines, rows
                lines, rows, found, rejected.found = [], [], rejected.found, []
                problems.add(*found)
                size = min(_CHUNK_ROWS, _CHUNK_CHARACTERS // len(repr(row)))
            lines.append(line)
            rows.append(row)
    except InputError as error:
        fault = error
    if rows:
        yield lines, rows
    problems.add(*rejected.found)
    if fault:
        raise fault


def _read_alone(reader: RowReader, line: int, row: Cells, problems: Problems) -> list[Row]:
    try:
        return list(reader.read([line], [row]))
    except InputError as error:
        problems.add(*(replace(problem, line=line) for problem in error.problems))
        return []


def _merged(known: Case, case: Case) -> Case:
    """Rows of one case may leave a field empty, but may not contradict each other."""
    known = copy(known)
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
