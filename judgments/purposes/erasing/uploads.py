"""Undoing an upload: its lines go, and the totals are as if they had never come."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from judgments.jobs import Job, Turn, wake_workers
from judgments.long_writes import delete_in_parts, in_parts
from judgments.purposes import audit
from judgments.purposes.conflicts import ConflictError
from judgments.purposes.erasing.removing import FEW_LINES, remove_records
from judgments.purposes.gate.assessment import broken_service_limits
from judgments.purposes.gate.pool import Pool
from judgments.purposes.ingest.joining import join_receipts
from judgments.purposes.ingest.rows import stored_rows
from judgments.purposes.ingest.tallying import Tallies
from judgments.purposes.models import (
    DerivedRecord,
    Draw,
    DroppedCount,
    EarlyInput,
    Outcome,
    Purpose,
    Receipt,
    ReceiptFinding,
    Record,
    Upload,
)


def newest_uploads() -> QuerySet[Upload]:
    return Upload.objects.prefetch_related("purposes").order_by("-pk")


def delete_upload(upload: Upload, actor: str) -> None:
    purposes = list(upload.purposes.filter(state=Purpose.State.IN_USE).order_by("name"))
    # Read before any lock is taken, since it goes through all of the upload's records.
    cohorts = set(Record.objects.filter(upload=upload).values_list("cohort", flat=True).distinct())
    with transaction.atomic(), ExitStack() as locks:
        for purpose in purposes:
            locks.enter_context(purpose.locked())
        stored = Upload.objects.filter(pk=upload.pk, state=Upload.State.STORED)
        if not stored.update(state=Upload.State.DELETING):
            raise ConflictError("This upload has been deleted already.")
        for purpose in purposes:
            draws = Draw.objects.filter(attempt__purpose=purpose).values_list("record", "record__upload")
            drawn = [pk for pk, of_upload in set(draws) if of_upload == upload.pk]
            _check(purpose, drawn, cohorts)
            summary = (
                f"{upload}, which {upload.actor} uploaded on {upload.at:%Y-%m-%d} with {upload.lines:,} lines."
            )
            audit.log(purpose, audit.Action.UPLOAD_DELETED, actor, summary)
            # At once, so that nothing is signed off on their reviews.
            _delete_records(purpose, drawn, actor)
    if upload.lines <= FEW_LINES:
        finish_deleting(upload.pk)
    else:
        wake_workers()
    upload.refresh_from_db()


def finish_deleting(pk: int, turn: Turn | None = None) -> None:
    """Each part is looked at again under its purpose's lock, so several workers do no harm."""
    for purpose in Purpose.objects.filter(uploads=pk):
        for model, delete in _DELETERS.items():
            # Adding 0 keeps the database on the upload's index.
            rows = model.objects.filter(upload=pk).alias(of=F("purpose") + 0).filter(of=purpose.pk)
            for ids in in_parts(rows):
                if turn and turn.should_stop():
                    return
                with purpose.locked():
                    delete(purpose, ids)
        has_records = Exists(Record.objects.filter(cohort=OuterRef("pk")))
        with purpose.locked():
            purpose.cohorts.filter(~has_records, totals="{}").delete()
    for other in (EarlyInput, Outcome):
        delete_in_parts(other.objects.filter(upload=pk))
    Upload.objects.filter(pk=pk).update(state=Upload.State.DELETED)


def _check(purpose: Purpose, drawn: list[int], cohorts: set[int]) -> None:
    instead = "Its inputs can still be erased."
    if purpose.enforcement:
        in_force = Q(attempt=purpose.enforcement.attempt_id or 0) | Q(watches__enforcement=purpose.enforcement)
        if Draw.objects.filter(in_force, record__in=drawn).exists():
            raise ConflictError(
                f"{purpose} is being enforced on reviews of this upload. Roll it back first. {instead}"
            )
    for attempt in purpose.attempts.filter(is_practice=False):
        pool = Pool(attempt)
        if cohorts.isdisjoint(cohort.pk for cohort in pool.cohorts):
            continue
        if broken := next(broken_service_limits(attempt, pool.figures()), None):
            raise ConflictError(
                f"This upload is evidence against {attempt} of {purpose}: {broken.text} {instead}"
            )


def _delete_records(purpose: Purpose, ids: list[int], actor: str = "deletion") -> None:
    records = Record.objects.filter(pk__in=ids, position__gte=0)
    tallies, rows = Tallies(purpose), stored_rows(records)
    tallies.count_records(rows, are_deleted=True)
    findings = ReceiptFinding.objects.filter(record__in=ids).select_related("record").defer("record__input")
    for finding in findings:
        tallies.count(finding.record, finding.kind, -1)
    tallies.save()
    in_other_mode = records.filter(cohort__stand_in="").exclude(cohort__mode=purpose.mode)
    since = Q(at__gte=purpose.mode_set_at) if purpose.mode_set_at else Q()
    purpose.in_other_mode = max(purpose.in_other_mode - in_other_mode.filter(since).count(), 0)
    purpose.save(update_fields=["in_other_mode"])
    remove_records(purpose, list(records.values_list("pk", flat=True)), actor)


def _delete_receipts(purpose: Purpose, ids: list[int]) -> None:
    receipts, tallies = Receipt.objects.filter(pk__in=ids), Tallies(purpose)
    named = list(receipts.values_list("decision_key", "run_id"))
    receipts.delete()
    keys, tasks = {key for key, _ in named if key}, {task for _, task in named if task}
    join_receipts(purpose, keys, tasks, tallies, are_gone=True)
    tallies.save()


def _delete_dropped(purpose: Purpose, ids: list[int]) -> None:
    counts = DroppedCount.objects.filter(pk__in=ids)
    purpose.dropped -= sum(counts.values_list("count", flat=True))
    purpose.save(update_fields=["dropped"])
    counts.delete()


def _delete_derived(purpose: Purpose, ids: list[int]) -> None:
    purpose.derived_records -= DerivedRecord.objects.filter(pk__in=ids).delete()[0]
    if not purpose.derived_records:
        purpose.generation_calls = purpose.priced_generation_calls = purpose.generation_usd = 0
    purpose.save()


_DELETERS: dict[Any, Callable[[Purpose, list[int]], None]] = {
    Record: _delete_records,
    Receipt: _delete_receipts,
    DroppedCount: _delete_dropped,
    DerivedRecord: _delete_derived,
}

UPLOAD_DELETIONS = Job(
    "upload deletion",
    lambda: Upload.objects.filter(state=Upload.State.DELETING).values_list("pk", flat=True),
    finish_deleting,
    slots=1,
)
