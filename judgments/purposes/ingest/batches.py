"""From the body of a request, or an uploaded file, to stored lines. A bad line costs only itself."""

import codecs
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import IO, Any

from django.db.models import F

from judgments.core.errors import InputError, Problem
from judgments.core.files.json_rows import json_rows
from judgments.core.files.rows import File, Format
from judgments.core.files.text import Text, TooLargeError, check_empty_rows, require_utf8
from judgments.core.telemetry import MAX_BATCH_BYTES, MAX_BATCH_LINES, Line, Record, StandIn
from judgments.core.typed_text import checked_text
from judgments.long_writes import senders_turn, write_step
from judgments.purposes.ingest import agentscope_records
from judgments.purposes.ingest.limits import refusals
from judgments.purposes.ingest.lines import checked, is_a_case, purpose_of
from judgments.purposes.ingest.storing import store
from judgments.purposes.models import Purpose, Upload

# A file is stored in parts of this many lines, so that senders never wait long for their turn.
PART_LINES = 2_000


class BatchTooLargeError(Exception):
    def __str__(self) -> str:
        return (
            f"A batch holds at most {MAX_BATCH_LINES:,} lines and {MAX_BATCH_BYTES:,} unpacked bytes. "
            "Nothing was stored: send it in parts."
        )


class CasesNotRecordsError(Exception):
    pass


@dataclass
class Acknowledgement:
    accepted: int = 0
    duplicates: int = 0
    rejections: int = 0
    # All of a batch's, and the first of a file's.
    rejected: list[Problem] = field(default_factory=list)
    # Of a file that added anything.
    upload: Upload | None = None
    # By purpose, until they are added to its count.
    uncounted_rejections: Counter[str] = field(default_factory=Counter)

    def reject(self, problem: Problem) -> None:
        self.rejections += 1
        if len(self.rejected) < MAX_BATCH_LINES:
            self.rejected.append(problem)

    def store(self, lines: list[Line], numbers: list[int], actor: str, upload: Upload | None = None) -> None:
        if refused := refusals(lines):
            for index, problem in refused.items():
                self.reject(replace(problem, line=numbers[index]))
                self.uncounted_rejections[lines[index].purpose] += 1  # type: ignore[attr-defined]
            lines = [line for index, line in enumerate(lines) if index not in refused]
        stored = store(lines, actor, upload)
        self.accepted += stored
        self.duplicates += len(lines) - stored
        if self.uncounted_rejections:
            self._count_rejections()

    def _count_rejections(self) -> None:
        """A sender that misspells only its failures would otherwise seem to have none."""
        for purpose in Purpose.objects.filter(name__in=self.uncounted_rejections):
            count = self.uncounted_rejections[purpose.name]
            Purpose.objects.filter(pk=purpose.pk).update(rejected=F("rejected") + count, has_changed=True)
        self.uncounted_rejections.clear()


def ingest_batch(body: IO[bytes], actor: str) -> Acknowledgement:
    """All the good lines are stored together, or none is."""
    answer = Acknowledgement()
    try:
        read = list(_Reader(File("batch.jsonl", body), answer, is_batch=True))
    except TooLargeError:
        raise BatchTooLargeError from None
    # A large batch queues with the long work, so that ordinary ones do not wait behind it.
    with write_step() if len(read) > PART_LINES else senders_turn():
        answer.store([line for line, _, _ in read], [number for _, _, number in read], actor)
    answer.rejected.sort(key=lambda problem: problem.line or 0)
    return answer


def ingest_file(file: File, actor: str, stand_in: StandIn | None = None) -> Acknowledgement:
    """A file of any size. If it becomes unreadable half-way, what came before is kept."""
    answer = Acknowledgement()
    upload = Upload.objects.create(name=checked_text(file.name[:200], "file"), actor=actor)
    try:
        for lines, numbers in _parts(file, answer, stand_in):
            with write_step():
                answer.store(lines, numbers, actor, upload)
    finally:
        if answer.accepted:
            answer.upload = upload
        else:
            upload.delete()
    return answer


def _parts(
    file: File, answer: Acknowledgement, stand_in: StandIn | None
) -> Iterator[tuple[list[Line], list[int]]]:
    """Lines, and their numbers."""
    lines, numbers, part_bytes = [], [], 0
    try:
        for line, size, number in _Reader(file, answer, is_batch=False):
            if isinstance(line, Record):
                line.stand_in = line.stand_in or stand_in
            lines.append(line)
            numbers.append(number)
            if (part_bytes := part_bytes + size) >= MAX_BATCH_BYTES or len(lines) >= PART_LINES:
                yield lines, numbers
                lines, numbers, part_bytes = [], [], 0
    except InputError as error:
        fault = error.problems[0]
        answer.rejections += 1
        answer.rejected.insert(0, replace(fault, remedy=f"{fault.remedy} Nothing after this was read."))
    yield lines, numbers


class _Reader:
    """The good lines of a seekable file. An array's elements go by their number, as they may share a line."""

    def __init__(self, file: File, answer: Acknowledgement, *, is_batch: bool) -> None:
        self.file, self.answer, self.is_batch = file, answer, is_batch
        self.head = file.stream.read(256).removeprefix(codecs.BOM_UTF8).lstrip()
        self.count = 0

    def __iter__(self) -> Iterator[tuple[Line, int, int]]:
        """Each with its size and its number."""
        is_array = self.head.startswith(b"[")
        is_printed = self.head.startswith(agentscope_records.PRINTED_START)
        is_text = not (is_printed or self.is_batch) and self.file.is_table
        for line, row in self._printed_rows() if is_printed else self._rows():
            if not self.count and not self.is_batch and is_a_case(row):
                raise CasesNotRecordsError
            events = agentscope_records.unwrapped(row)
            numbered = [(line, row)] if events is None else enumerate(events, start=1)
            for place, each in numbered:
                try:
                    read, size = checked(each if isinstance(each, dict) else {}, is_text=is_text)
                except InputError as error:
                    self._reject(replace(error.problems[0], line=place))
                    self.answer.uncounted_rejections.update(purpose_of(each))
                else:
                    self._count()
                    yield read, size, self.count if is_array else place

    def _rows(self) -> Iterator[tuple[int, dict[str, Any]]]:
        if self.is_batch or self.file.format is Format.JSON:
            # In a log, a line that was cut inside a character must not cost the others.
            return json_rows(self._text(), self._reject, self.file.options.rows)
        # Parquet has a null wherever a line would leave its field out.
        rows = self.file.rows(self._reject)
        return ((line, {name: value for name, value in row.items() if value is not None}) for line, row in rows)

    def _printed_rows(self) -> Iterator[tuple[int, dict[str, Any]]]:
        empty = 0
        for line, text in enumerate(self._text().lines(), start=1):
            if text.isspace():
                check_empty_rows(empty := empty + 1, line)
                continue
            try:
                require_utf8(text, line)
                yield line, agentscope_records.parse_printed(text)
            except InputError as error:
                self._reject(replace(error.problems[0], line=line))

    def _text(self) -> Text:
        return self.file.text(MAX_BATCH_BYTES if self.is_batch else None)

    def _reject(self, problem: Problem) -> None:
        self._count()
        self.answer.reject(replace(problem, line=self.count) if self.head.startswith(b"[") else problem)
        if self.answer.rejections == self.count > MAX_BATCH_LINES:
            cause = f"None of the first {MAX_BATCH_LINES:,} lines is a record."
            raise InputError(Problem(cause, "Check that this is the right file."))

    def _count(self) -> None:
        self.count += 1
        if self.is_batch and self.count > MAX_BATCH_LINES:
            raise BatchTooLargeError
