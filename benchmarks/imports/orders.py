"""Handing an import to a worker: its files and choices go into the database."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import msgspec
from django.db.models.functions import Now

from benchmarks.imports.choices import CaseChoices, Choices
from benchmarks.imports.models import FilePart, Import
from benchmarks.runs.models import Run
from judgments.core.files.options import FileOptions
from judgments.core.files.rows import File
from judgments.core.files.text import require_size
from judgments.jobs import wake_workers
from judgments.long_writes import write_step

# Files of up to this size take a moment, and are imported within the request.
SMALL_BYTES = 256 * 1024
SMALL_CASES_BYTES = 4 * 1024**2
_PART_BYTES = 1024**2
_KEPT = timedelta(days=1)


class Order(msgspec.Struct):
    files: list[tuple[str, FileOptions]]
    # The fields of `CaseChoices` or `Choices`, with `into` apart.
    choices: dict[str, Any]
    into: int | None


def are_small(files: Sequence[File], choices: CaseChoices | Choices) -> bool:
    most = SMALL_CASES_BYTES if isinstance(choices, CaseChoices) else SMALL_BYTES
    return sum(file.stream.seek(0, 2) for file in files) <= most


def place_order(files: Sequence[File], choices: CaseChoices | Choices, preview_key: str = "") -> Import:
    for file in files:
        require_size(file.stream.seek(0, 2))
    _remove_old()
    fields = vars(choices).copy()
    into = fields.pop("into", None)
    order = Order([(file.name, file.options) for file in files], fields, into.pk if into else None)
    job = Import.objects.create(
        name=" and ".join(file.name for file in files),
        is_of_cases=isinstance(choices, CaseChoices),
        order_json=msgspec.json.encode(order).decode(),
        preview_key=preview_key,
    )
    try:
        for number, file in enumerate(files):
            file.stream.seek(0)
            for content in iter(partial(file.stream.read, _PART_BYTES), b""):
                with write_step():
                    FilePart.objects.create(of=job, file=number, content=content)
    except BaseException:
        _remove(job)
        raise
    job.state = Import.State.WAITING
    job.save(update_fields=["state"])
    wake_workers()
    return job


@contextmanager
def opened(job: Import) -> Iterator[tuple[list[File], CaseChoices | Choices]]:
    order = msgspec.json.decode(job.order_json, type=Order)
    if order.into:
        order.choices["into"] = Run.numbered(str(order.into))
    choices = CaseChoices(**order.choices) if job.is_of_cases else Choices(**order.choices)
    with ExitStack() as streams:
        files = [File(name, streams.enter_context(TemporaryFile()), options) for name, options in order.files]
        for pk, number in job.parts.order_by("pk").values_list("pk", "file"):
            files[number].stream.write(FilePart.objects.get(pk=pk).content)
        yield files, choices


def remove_files(job: Import) -> None:
    for pk in job.parts.values_list("pk", flat=True):
        with write_step():
            FilePart.objects.filter(pk=pk).delete()


def _remove_old() -> None:
    """Those that are over, and those whose files never arrived whole."""
    old = Import.objects.filter(created_at__lt=Now() - _KEPT)
    for job in old.exclude(state__in=[Import.State.WAITING, Import.State.WORKING]):
        _remove(job)


def _remove(job: Import) -> None:
    remove_files(job)
    job.delete()
