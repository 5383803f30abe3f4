"""Deleting a purpose. Its mode, attempts, vetoes and log wait for the name to be used again."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet, Sum

from judgments.core.decisions import Mode
from judgments.jobs import Job, Turn, wake_workers
from judgments.long_writes import in_parts
from judgments.purposes import audit
from judgments.purposes.conflicts import ConflictError
from judgments.purposes.erasing.removing import FEW_LINES, remove_records
from judgments.purposes.gate.pool import LATEST_RECORDS, latest_records
from judgments.purposes.models import SIDE_LINES, Cohort, Outcome, Purpose, Receipt, Record, Standing, Tally

_COUNTERS = (
    *("in_other_mode", "dropped", "rejected", "derived_records"),
    *("generation_calls", "priced_generation_calls", "generation_usd"),
)


def delete_purpose(purpose: Purpose, actor: str) -> None:
    is_enforcing = _is_enforcing_by_itself(purpose)
    with purpose.locked():
        if purpose.state != Purpose.State.IN_USE:
            raise ConflictError(f"{purpose} has been deleted already.")
        if purpose.mode == Mode.ENFORCE:
            raise ConflictError(f"{purpose} is being enforced. Roll it back first.")
        if is_enforcing:
            raise ConflictError(
                f"An application is enforcing {purpose} by its own setting. Choose SHADOW first."
            )
        if purpose.alerts.filter(acknowledged_at=None).exists():
            raise ConflictError(f"{purpose} has an open alert. Acknowledge it first.")
        received = purpose.cohorts.aggregate(records=Sum("size", default=0))["records"]
        audit.log(purpose, audit.Action.DELETED, actor, f"It had received {received:,} records.")
        purpose.attempts.update(is_closed=True)
        purpose.state, purpose.budget_ms = Purpose.State.DELETING, None
        purpose.policy = purpose.attempt = purpose.challenger = purpose.outgoing = None
        purpose.save()
        Standing.objects.filter(purpose=purpose).delete()
    if received + purpose.derived_records <= FEW_LINES:
        finish_deleting(purpose.pk)
    else:
        wake_workers()
    purpose.refresh_from_db()


def finish_deleting(pk: int, turn: Turn | None = None) -> None:
    """It stops if another worker has finished first: the name may be in use again."""
    purpose = Purpose.with_deleted.get(pk=pk)
    for rows, delete in _steps(purpose):
        for ids in in_parts(rows):
            with purpose.locked():
                if purpose.state != Purpose.State.DELETING or (turn and turn.should_stop()):
                    return
                delete(rows.model.objects.filter(pk__in=ids))
    unfinished = Purpose.with_deleted.filter(pk=pk, state=Purpose.State.DELETING)
    unfinished.update(state=Purpose.State.DELETED, **dict.fromkeys(_COUNTERS, 0))


def _steps(purpose: Purpose) -> Iterator[tuple[QuerySet[Any], Callable[[QuerySet[Any]], object]]]:
    def remove(records: QuerySet[Record]) -> None:
        remove_records(purpose, list(records.filter(position__gte=0).values_list("pk", flat=True)), "deletion")

    yield Record.objects.filter(purpose=purpose), remove
    for model in (Receipt, *SIDE_LINES):
        yield model.objects.filter(purpose=purpose), QuerySet.delete
    # SQLite's `startswith` ignores case, and only narrows the search.
    start = Outcome.subject_of(None, purpose.name, "")
    yield (
        Outcome.objects.filter(subject__startswith=start, subject__regex=f"^{re.escape(start)}"),
        QuerySet.delete,
    )
    yield Tally.objects.filter(cohort__purpose=purpose), QuerySet.delete
    yield purpose.cohorts.all(), _empty_cohorts


def _empty_cohorts(cohorts: QuerySet[Cohort]) -> None:
    cohorts.filter(~Exists(Record.objects.filter(cohort=OuterRef("pk")))).delete()
    cohorts.update(totals="{}", first_position=F("size"))


def _is_enforcing_by_itself(purpose: Purpose) -> bool:
    """An application that is configured to enforce does so until a person has chosen the mode."""
    latest = latest_records(purpose.live_cohorts, LATEST_RECORDS) if purpose.mode_set_at is None else []
    return any(cohort.mode == Mode.ENFORCE for cohort, _ in latest)


PURPOSE_DELETIONS = Job(
    "purpose deletion",
    lambda: Purpose.with_deleted.filter(state=Purpose.State.DELETING).values_list("pk", flat=True),
    finish_deleting,
    slots=1,
)
