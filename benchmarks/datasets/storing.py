"""Turning a file, or cases from elsewhere, into a dataset version: all of them or none."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from io import BufferedIOBase
from pathlib import PurePath
from typing import IO, cast

from django.utils import timezone

from benchmarks.datasets.case_files import CaseFile
from benchmarks.datasets.columns import GivenMapping
from benchmarks.datasets.gold import label_doubts
from benchmarks.datasets.models import DatasetVersion, DeletedVersion, StoredCase
from benchmarks.datasets.staging import COLUMNS, UNTOLD, Progress, Staged
from benchmarks.datasets.summary import Summary
from benchmarks.removing import hide, remove_hidden
from judgments.core import sizes
from judgments.core.cases import Case, as_text
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError, Problem
from judgments.core.files.options import USUAL, FileOptions
from judgments.core.files.rows import File
from judgments.core.files.text import require_size
from judgments.long_writes import write_step
from judgments.storage import ROWS_WORTH_ANALYSING, analyse, insert_rows, save_as_next_version

_ABANDONED_AFTER = timedelta(hours=6)


def store_file(
    stream: IO[bytes],
    filename: str,
    *,
    name: str | None = None,
    mapping: GivenMapping | None = None,
    options: FileOptions = USUAL,
    known_labels: Collection[str] | None = None,
    area: str | None = None,
    split_seed: int | None = None,
    is_example: bool = False,
    hidden: bool = False,
    progress: Progress = UNTOLD,
) -> DatasetVersion:
    """Store a seekable file. Its name, mapping and area are worked out unless they are given.

    With a `split_seed`, cases without a split are divided into calibration and test.
    `known_labels` are the options of the definition that they are meant for.
    A new version that is stored `hidden` waits for `on_probation`.
    """
    name = _checked_name(name or name_from(filename))
    require_size(stream.seek(0, 2))
    file = CaseFile(File(filename, stream, options), mapping, area)
    with closing(Staged(file.area, split_seed, progress)) as staged:
        summary = staged.read(file.cases(staged.problems))
        if file.area == CUSTOM and (doubts := label_doubts(summary.labels, known_labels, options)):
            raise InputError(*doubts)
        summary.read_with = file.sample.file.options
        summary.mapping = {field: columns for field, columns in file.mapping.items() if columns}
        summary.unused_columns = file.unused_columns
        version = _store(staged, summary, name, sha256_of(stream), is_example)
    return version if hidden else _shown(version)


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
    with closing(Staged(area, split_seed)) as staged:
        summary = staged.read((None, case) for case in cases)
        return _shown(_store(staged, summary, name, sha256 or staged.hash.hexdigest(), is_example))


def store_relabelled(base: DatasetVersion, cases: Iterable[Case], sha256: str) -> DatasetVersion:
    """The cases of `base` with other labels, in the same order. The version waits for `on_probation`."""
    with closing(Staged(base.area, None)) as staged:
        summary = staged.read((None, case) for case in cases)
        summary.mapping, summary.split_seed = base.summary.mapping, base.summary.split_seed
        return _store(staged, summary, base.name, sha256, base.is_example)


@contextmanager
def on_probation(version: DatasetVersion) -> Iterator[DatasetVersion]:
    """A hidden version is shown if the block succeeds, and removed if it fails. Others stay as they are."""
    if version.is_complete:
        yield version
        return
    try:
        yield version
        _publish(version)
    except BaseException:
        discard(version)
        raise


def name_from(filename: str) -> str:
    return PurePath(filename.removesuffix(".gz")).stem[: sizes.MAX_NAME_CHARACTERS] or "cases"


def sha256_of(stream: IO[bytes]) -> str:
    stream.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, stream), "sha256").hexdigest()


def _store(staged: Staged, summary: Summary, name: str, sha256: str, is_example: bool) -> DatasetVersion:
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
        **identity,
        case_count=staged.count,
        summary_json=as_text(summary),
        is_complete=False,
    )
    try:
        stored = 0
        for batch in staged.batches():
            rows = [(version.pk, *row) for row in batch]
            with write_step():
                insert_rows(StoredCase, ["dataset_id", *COLUMNS], rows)
            stored += len(batch)
            staged.progress.has_stored(stored)
        if staged.count >= ROWS_WORTH_ANALYSING:
            analyse(StoredCase)
    except BaseException:
        discard(version)
        raise
    return version


def _shown(version: DatasetVersion) -> DatasetVersion:
    with on_probation(version):
        return version


def _publish(version: DatasetVersion) -> None:
    siblings = DatasetVersion.objects.filter(name=version.name)
    deleted = DeletedVersion.objects.filter(name=version.name).values_list("number", flat=True)
    version.is_complete = True
    save_as_next_version(
        version, siblings, update_fields=["number", "is_complete"], after=max(deleted, default=0)
    )


def discard(version: DatasetVersion) -> None:
    """Remove a version that nobody can see."""
    hide(DatasetVersion.with_incomplete.filter(pk=version.pk, remove_after=None))
    remove_hidden(version, version.case_count)


def _remove_abandoned() -> None:
    """What a killed upload left behind."""
    long_ago = timezone.now() - _ABANDONED_AFTER
    for version in DatasetVersion.with_incomplete.filter(is_complete=False, created_at__lt=long_ago):
        discard(version)


def _checked_name(name: str) -> str:
    name = " ".join(name.encode(errors="replace").decode().split())
    if not 0 < len(name) <= sizes.MAX_NAME_CHARACTERS or any(character < " " for character in name):
        remedy = f"Use 1 to {sizes.MAX_NAME_CHARACTERS} characters, and no control characters."
        raise InputError(Problem("This cannot be the name of a dataset.", remedy, field="name"))
    return name
