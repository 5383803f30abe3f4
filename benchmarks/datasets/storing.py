"""Turning a file, or cases from elsewhere, into a dataset version: all of them or none."""

import hashlib
import marshal
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import PurePath
from tempfile import TemporaryFile
from typing import IO

import msgspec
from django.db import IntegrityError, transaction
from django.db.models import Max
from django.utils import timezone

from benchmarks.datasets.case_files import CaseFile, GivenMapping
from benchmarks.datasets.models import DatasetVersion, StoredCase
from benchmarks.datasets.splitting import drawn_split
from benchmarks.datasets.summary import Summary, Tally
from judgments.core import limits
from judgments.core.cases import Case
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.files.text import require_size
from judgments.storage import insert_rows

# One transaction writes about this much, so that other writers never wait long.
_BATCH_BYTES = 4 * 1024**2
_BATCH_CASES = 10_000
_ABANDONED_AFTER = timedelta(hours=6)

_encode = msgspec.json.Encoder().encode


def store_file(
    stream: IO[bytes],
    filename: str,
    *,
    name: str | None = None,
    mapping: GivenMapping | None = None,
    area: str | None = None,
    split_seed: int | None = None,
    is_example: bool = False,
) -> DatasetVersion:
    """Store a seekable file. Its name, mapping and area are worked out unless they are given.

    With a `split_seed`, cases without a split are divided into calibration and test.
    """
    name = _checked_name(name or name_from(filename))
    require_size(stream.seek(0, 2))
    file = CaseFile(stream, filename, mapping, area)
    with closing(_Staged(file.area, split_seed)) as staged:
        summary = staged.read(file.cases(staged.problems))
        summary.mapping = {field: columns for field, columns in file.mapping.items() if columns}
        summary.unused_columns = file.unused_columns
        return _store(staged, summary, name, _sha256(stream), is_example)


def store_cases(
    cases: Iterable[Case],
    *,
    name: str,
    area: str = CUSTOM,
    sha256: str | None = None,
    split_seed: int | None = None,
    is_example: bool = False,
) -> DatasetVersion:
    """Store cases in the order given. `sha256` is that of their file; without one, of the cases."""
    name = _checked_name(name)
    with closing(_Staged(area, split_seed)) as staged:
        summary = staged.read((None, case) for case in cases)
        return _store(staged, summary, name, sha256 or staged.hash.hexdigest(), is_example)


def name_from(filename: str) -> str:
    return PurePath(filename.removesuffix(".gz")).stem[: limits.MAX_NAME_CHARACTERS] or "cases"


class _Staged:
    """Checked cases, waiting in a temporary file until all are known to be good."""

    def __init__(self, area: str, split_seed: int | None) -> None:
        self.area = area
        self.problems = Problems()
        self.tally = Tally(area)
        self.hash = hashlib.sha256()
        self._split_seed = split_seed
        self._file = TemporaryFile()  # noqa: SIM115
        self._batch_sizes: list[int] = []

    def close(self) -> None:
        self.tally.close()
        self._file.close()

    def read(self, cases: Iterable[tuple[int | None, Case]]) -> Summary:
        batch: list[tuple[int, str, bytes]] = []
        size, has_drawn = 0, False
        for position, (line, case) in enumerate(cases):
            if position >= limits.MAX_CASES:
                cause = f"There are more than the limit of {limits.MAX_CASES:,} cases."
                raise InputError(Problem(cause, "Take a sample, or divide the file.", line))
            case.id = case.id or f"case-{position + 1}"
            if self._split_seed is not None and not case.split:
                case.split, has_drawn = drawn_split(case, self._split_seed), True
            self.tally.add(case, line)
            content = _encode(case)
            self.hash.update(content)
            batch.append((position, case.split or "", content))
            size += len(content)
            if size >= _BATCH_BYTES or len(batch) >= _BATCH_CASES:
                self._set_aside(batch)
                batch, size = [], 0
        self._set_aside(batch)
        self.problems.add(*self.tally.repeated_ids())
        self.problems.raise_if_any()
        if not self.tally.count:
            raise InputError("There are no cases to store.")
        summary = self.tally.summary()
        summary.split_seed = self._split_seed if has_drawn else None
        return summary

    def batches(self) -> Iterator[list[tuple[int, str, bytes]]]:
        self._file.seek(0)
        return (marshal.loads(self._file.read(size)) for size in self._batch_sizes)

    def _set_aside(self, batch: list[tuple[int, str, bytes]]) -> None:
        self._batch_sizes.append(self._file.write(marshal.dumps(batch)))


def _store(staged: _Staged, summary: Summary, name: str, sha256: str, is_example: bool) -> DatasetVersion:
    identity = {
        "name": name,
        "sha256": sha256,
        "cases_sha256": staged.hash.hexdigest(),
        "area": staged.area,
        "is_example": is_example,
    }
    if known := DatasetVersion.objects.filter(**identity).first():
        return known
    _remove_abandoned()
    version = DatasetVersion.with_incomplete.create(
        **identity, case_count=staged.tally.count, summary_json=_encode(summary).decode(), is_complete=False
    )
    try:
        for batch in staged.batches():
            rows = [(version.pk, position, split, content.decode()) for position, split, content in batch]
            insert_rows(StoredCase, ["dataset_id", "position", "split", "content"], rows)
        _publish(version)
    except BaseException:
        discard(version)
        raise
    return version


def _publish(version: DatasetVersion) -> None:
    siblings = DatasetVersion.objects.filter(name=version.name)
    while True:
        number = (siblings.aggregate(last=Max("number"))["last"] or 0) + 1
        version.number, version.is_complete = number, True
        try:
            with transaction.atomic():
                return version.save(update_fields=["number", "is_complete"])
        except IntegrityError:
            # Another upload took the number first.
            if not siblings.filter(number=number).exists():
                raise


def discard(version: DatasetVersion) -> None:
    """Remove a version that nobody can see, in short transactions."""
    for stop in range(_BATCH_CASES, version.case_count + _BATCH_CASES, _BATCH_CASES):
        StoredCase.objects.filter(dataset=version, position__lt=stop).delete()
    version.delete()


def _remove_abandoned() -> None:
    """What a killed upload left behind."""
    long_ago = timezone.now() - _ABANDONED_AFTER
    for version in DatasetVersion.with_incomplete.filter(is_complete=False, created_at__lt=long_ago):
        discard(version)


def _sha256(stream: IO[bytes]) -> str:
    stream.seek(0)
    hashed = hashlib.sha256()
    while chunk := stream.read(1024**2):
        hashed.update(chunk)
    return hashed.hexdigest()


def _checked_name(name: str) -> str:
    name = " ".join(name.encode(errors="replace").decode().split())
    if not 0 < len(name) <= limits.MAX_NAME_CHARACTERS or any(character < " " for character in name):
        remedy = f"Use 1 to {limits.MAX_NAME_CHARACTERS} characters, and no control characters."
        raise InputError(Problem("This cannot be the name of a dataset.", remedy, field="name"))
    return name
