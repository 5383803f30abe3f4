"""Deleting old production records. Totals, reviews and the audit log stay as they are."""

from dataclasses import dataclass
from datetime import datetime

from django.db import models
from django.db.models import Exists, Min, OuterRef

from judgments.purposes import audit
from judgments.purposes.gate.pool import cohorts_of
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
)

# One transaction deletes this many, so that senders never wait long.
PART = 2_000


@dataclass
class Pruned:
    deleted: int = 0
    # Old records that stay because they were drawn or picked for review.
    kept_for_reviews: int = 0
    # Old records that stay because an attempt is drawing from them.
    kept_for_attempts: int = 0


def prune(before: datetime, actor: str, *, dry_run: bool = False) -> Pruned:
    pruned = Pruned()
    for purpose in Purpose.objects.order_by("pk"):
        old = Record.objects.filter(purpose=purpose, at__lt=before)
        pruned.kept_for_attempts += old.filter(cohort__in=_protected_cohorts(purpose)).count()
        pruned.kept_for_reviews += _unprotected(purpose, before).filter(pk__in=_drawn(purpose)).count()
        if dry_run:
            pruned.deleted += _unprotected(purpose, before).exclude(pk__in=_drawn(purpose)).count()
        else:
            pruned.deleted += _prune_purpose(purpose, before, actor)
    if not dry_run:
        _prune_outcomes(before)
    return pruned


def _prune_purpose(purpose: Purpose, before: datetime, actor: str) -> int:
    deleted = 0
    while count := _delete_part(purpose, before):
        deleted += count
    with purpose.locked():
        _delete_other_lines(purpose, before)
        if deleted:
            _move_first_positions(purpose)
            summary = f"{deleted:,} records from before {before:%Y-%m-%d}."
            audit.log(purpose, audit.Action.PRUNED, actor, summary)
    return deleted


def _move_first_positions(purpose: Purpose) -> None:
    for cohort in purpose.cohorts.all():
        left = Record.objects.filter(cohort=cohort, is_archived=False).aggregate(first=Min("position"))
        cohort.first_position = cohort.size if left["first"] is None else left["first"]
        cohort.save(update_fields=["first_position"])


def _delete_other_lines(purpose: Purpose, before: datetime) -> None:
    """A receipt stays for as long as its record does."""
    kept = Record.objects.filter(purpose=purpose)
    Receipt.objects.filter(
        ~Exists(kept.filter(key=OuterRef("decision_key"))),
        ~Exists(kept.filter(run_id=OuterRef("run_id"))),
        purpose=purpose,
        at__lt=before,
    ).delete()
    for model in (DerivedRecord, DroppedCount, EarlyInput):
        model.objects.filter(purpose=purpose, at__lt=before).delete()


def _delete_part(purpose: Purpose, before: datetime) -> int:
    with purpose.locked():
        old = _unprotected(purpose, before)
        ids = list(old.exclude(pk__in=_drawn(purpose)).values_list("pk", flat=True)[:PART])
        if ids:
            # Reviewed records would otherwise be all that a later attempt could draw from those days.
            old.filter(pk__in=_drawn(purpose), is_archived=False).update(is_archived=True)
            purpose.attempts.exclude(pk=purpose.attempt_id or 0).update(is_closed=True)
            ReceiptFinding.objects.filter(record__in=ids).delete()
            Record.objects.filter(pk__in=ids).only("pk").delete()
        return len(ids)


def _protected_cohorts(purpose: Purpose) -> list[int]:
    """The pool of an attempt that has yet to be signed off: pruning a bad week must not help it."""
    if purpose.attempt is None or purpose.is_signed_off:
        return []
    return [cohort.pk for cohort in cohorts_of(purpose.attempt, purpose.cohorts.all())]


def _unprotected(purpose: Purpose, before: datetime) -> models.QuerySet[Record]:
    return Record.objects.filter(purpose=purpose, at__lt=before).exclude(cohort__in=_protected_cohorts(purpose))


def _drawn(purpose: Purpose) -> models.QuerySet[Draw, dict[str, int]]:
    return Draw.objects.filter(attempt__purpose=purpose).values("record")  # type: ignore[return-value]


def _prune_outcomes(before: datetime) -> None:
    old = Outcome.objects.filter(at__lt=before)
    while ids := list(old.values_list("pk", flat=True)[:PART]):
        Outcome.objects.filter(pk__in=ids).delete()
