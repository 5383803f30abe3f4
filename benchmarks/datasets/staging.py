"""Checking and counting every case before any is stored."""

import hashlib
import marshal
from collections.abc import Iterable, Iterator
from contextlib import suppress
from tempfile import TemporaryFile

import msgspec

from benchmarks.datasets.splitting import drawn_split, usual_spelling
from benchmarks.datasets.summary import Summary
from benchmarks.datasets.tally import Tally
from judgments.core import sizes
from judgments.core.areas import default_area
from judgments.core.cases import Case, as_text
from judgments.core.errors import InputError, Problem, Problems

# One transaction writes a batch, so that other writers never wait long.
BATCH_CASES = 5_000
_BATCH_BYTES = 4 * 1024**2

COLUMNS = ["position", "split", "scenario", "labels", "content"]
_Row = tuple[int, str, str, str, str]

_encode = msgspec.json.Encoder().encode


class Progress:
    """Is told how far a file has come, and may stop the work by raising. This one does nothing."""

    def has_read(self, rows: int) -> None:
        pass

    def has_stored(self, cases: int) -> None:
        pass


UNTOLD = Progress()


class Staged:
    """Rows for the database, waiting in a temporary file until all are known to be good."""

    def __init__(self, area: str, split_seed: int | None, progress: Progress = UNTOLD) -> None:
        self.area = area
        self.progress = progress
        self.problems = Problems()
        self.hash = hashlib.sha256()
        self.count = 0
        self._built_in = default_area(area)
        self._split_seed = split_seed
        self._has_drawn_splits = False
        self._tally = Tally()
        self._file = TemporaryFile()  # noqa: SIM115
        self._batch_sizes: list[int] = []

    def close(self) -> None:
        self._tally.close()
        self._file.close()

    def read(self, cases: Iterable[tuple[int | None, Case]]) -> Summary:
        """Takes each case after its line, if it has one."""
        batch: list[_Row] = []
        size = 0
        for line, case in cases:
            batch.append(self._row(case, line))
            size += len(batch[-1][-1])
            if size >= _BATCH_BYTES or len(batch) >= BATCH_CASES:
                self._set_aside(batch)
                batch, size = [], 0
        self._set_aside(batch)
        self.problems.add(*self._tally.repeated_ids())
        self.problems.raise_if_any()
        if not self.count:
            raise InputError("There are no cases to store.")
        summary = self._tally.summary()
        summary.split_seed = self._split_seed if self._has_drawn_splits else None
        return summary

    def batches(self) -> Iterator[list[_Row]]:
        self._file.seek(0)
        return (marshal.loads(self._file.read(size)) for size in self._batch_sizes)

    def _row(self, case: Case, line: int | None) -> _Row:
        position = self.count
        self.count += 1
        if self.count > sizes.MAX_CASES:
            cause = f"There are more than the limit of {sizes.MAX_CASES:,} cases."
            raise InputError(Problem(cause, "Take a sample, or divide the file.", line))
        case.id = case.id or f"case-{self.count}"
        if case.split:
            case.split = usual_spelling(case.split)
        elif self._split_seed is not None:
            case.split = drawn_split(case, self._split_seed)
            self._has_drawn_splits = True
        labels = self._labels(case)
        self._tally.add(position, line, case, labels)
        content = _encode(case)
        self.hash.update(content)
        names = _encode([label for _, label in labels]).decode()
        return position, case.split or "", _encode(case.scenario).decode(), names, content.decode()

    def _labels(self, case: Case) -> list[tuple[str, str]]:
        """Each with its question, or its kind of item."""
        if self._built_in is None:
            labels = case.expected if isinstance(case.expected, dict) else {"": case.expected}
            return [(question, as_text(label)) for question, label in labels.items() if label is not None]
        # Gold that the area's default definition cannot read may suit another; a launch checks it.
        with suppress(InputError):
            return [(item.kind, item.gold) for item in self._built_in.baseline(case) if item.gold is not None]
        return [] if case.expected is None else [("", as_text(case.expected))]

    def _set_aside(self, batch: list[_Row]) -> None:
        self._batch_sizes.append(self._file.write(marshal.dumps(batch)))
        self.progress.has_read(self.count)
