"""Single records. One that waits for a review is withheld, or the review would not be blind."""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypedDict

import msgspec
from django.db.models import Q, QuerySet

from judgments.core.decisions import Mode, Status
from judgments.core.rule import DENY
from judgments.core.structures import filled_from
from judgments.purposes.actions import Baseline
from judgments.purposes.gate.pool import of_cohorts
from judgments.purposes.models import Cohort, Outcome, Purpose, Receipt, ReceiptFinding, Record
from judgments.purposes.reviews.queue import open_draws
from judgments.purposes.totals import FAILED
from judgments.purposes.traffic.baselines import reviewed_against_today
from judgments.purposes.traffic.selection import Selection

PAGE_SIZE = 50
MAX_OF_A_TASK = 10_000
KINDS = {
    "would_block": "Would block",
    "blocked": "Blocked",
    "stopped_by_fallback": "Stopped by the fallback",
    "abstained": "Abstained",
    "errors": "Errors",
    "agrees": "Same as today's way",
    "differs": "Differs from today's way",
    "only_model_right": "Only the model was right",
    "only_today_right": "Only today's way was right",
    "denied_yet_executed": "Denied yet executed",
    "executed_twice": "Executed twice",
    "unknown_outcome": "Unknown outcome",
    "other_mode": "Not in the mode served",
}
_CONDITIONS = {
    "would_block": Q(verdict=DENY),
    "abstained": Q(status=Status.INCONCLUSIVE),
    "errors": Q(status__in=FAILED),
    "agrees": Q(agrees=True),
    "differs": Q(agrees=False),
}


Done = str | list[str]


class RecordDocument(TypedDict):
    record: int
    id: str | None
    version: str
    mode: str
    model: str | None
    stand_in: str | None
    recommendation: Any
    at: datetime
    run_id: str | None
    scenario: str
    status: str
    reason: str
    elapsed_ms: float | None
    probability: float | None
    baseline: Baseline
    # What its receipts say: an option, the candidates that were kept, or else "executed" or "blocked".
    done: list[Done]
    extra: dict[str, Any]


def listed(selection: Selection, filters: Mapping[str, Any], page: int) -> tuple[list[Record], bool]:
    """A page, newest first, and whether another follows. `list_records` in the API names the filters."""
    purpose, kind = selection.purpose, filters.get("show")
    records = of_cohorts(Record.objects.filter(position__gte=0), _cohorts_to_show(selection, kind))
    if text := filters.get("search", "").replace("\0", "").strip():
        records = records.filter(_matching(purpose, text))
    if kind in ReceiptFinding.Kind.values:
        records = records.filter(findings__purpose=purpose, findings__kind=kind)
        records = records.order_by("-findings__record_id")
    else:
        records = records.filter(_CONDITIONS.get(kind or "", Q())).order_by("-at", "-pk")
    if kind in ("only_model_right", "only_today_right"):
        records = records.filter(pk__in=reviewed_against_today(selection)[kind])
    if kind == "other_mode" and purpose.mode_set_at:
        records = records.filter(at__gte=purpose.mode_set_at)
    for name, field in {"scenario": "scenario", "reason": "reason", "id": "key"}.items():
        if value := filters.get(name):
            records = records.filter(**{field: value.replace("\0", "")})
    records = records.exclude(pk__in=open_draws(purpose).values("record")).select_related("cohort")
    start = (min(max(page, 1), 10**9) - 1) * PAGE_SIZE
    rows: list[Record] = list(records[start : start + PAGE_SIZE + 1])
    return rows[:PAGE_SIZE], len(rows) > PAGE_SIZE


def _cohorts_to_show(selection: Selection, kind: str | None) -> list[Cohort]:
    """Given a condition on a joined cohort instead, PostgreSQL expects few records and sorts them all."""
    if kind == "would_block":
        return [each for each in selection.cohorts if each.mode == Mode.SHADOW]
    if kind == "other_mode":
        return [each for each in selection.cohorts if each.mode != selection.purpose.mode]
    return selection.cohorts


def _matching(purpose: Purpose, text: str) -> Q:
    """A record's or a task's id is found by index. Other text is looked for in inputs and own fields."""
    by_id = Record.objects.filter(purpose=purpose, key=text).values_list("pk", flat=True)
    by_task = Record.objects.of_purpose(purpose).filter(run_id=text).values_list("pk", flat=True)
    if found := [*by_id, *by_task[:MAX_OF_A_TASK]]:
        return Q(pk__in=found)
    return _holds("input", text) | _holds("extra", text)


def _holds(field: str, text: str) -> Q:
    """Whether a value in that JSON holds the text. The name of a field would match every record."""
    as_stored = msgspec.json.encode(text).decode()[1:-1]
    outside_a_name = Q(**{f"{field}__iregex": re.escape(as_stored) + r'(?![^"]{0,100}":)'})
    # The plain comparison is much quicker, but on SQLite it knows the cases of ASCII letters only.
    return Q(**{f"{field}__icontains": as_stored}) & outside_a_name if text.isascii() else outside_a_name


def is_withheld(record: Record) -> bool:
    return open_draws(record.purpose).filter(record=record).exists()


def receipts_of(record: Record) -> QuerySet[Receipt]:
    about = Q(decision_key=record.key) if record.key else Q(pk=None)
    # A receipt that names only the task may tell what was done on a record that waits for its review.
    if record.run_id and not open_draws(record.purpose).filter(record__run_id=record.run_id).exists():
        about |= Q(run_id=record.run_id)
    return Receipt.objects.filter(about, purpose=record.purpose_id).order_by("at", "pk")[:PAGE_SIZE]


def with_what_was_done(records: list[Record]) -> list[tuple[Record, list[Done]]]:
    """From the receipts that name each record."""
    purposes, keys = {record.purpose_id for record in records}, {record.key for record in records}
    done: defaultdict[tuple[int, str | None], list[Done]] = defaultdict(list)
    receipts = Receipt.objects.filter(purpose__in=purposes, decision_key__in=keys - {None})
    for receipt in receipts.order_by("at", "pk"):
        told = receipt.done_value if receipt.execution == "executed" else None
        done[receipt.purpose_id, receipt.decision_key].append(receipt.execution if told is None else told)
    return [(record, done[record.purpose_id, record.key][:PAGE_SIZE]) for record in records]


def outcome_of(*subjects: str) -> dict[str, float]:
    return dict(Outcome.objects.filter(subject__in=subjects).values_list("measure", "value"))


def record_document(record: Record, done: list[Done]) -> RecordDocument:
    return filled_from(
        record,
        RecordDocument,
        record=record.pk,
        id=record.key,
        version=record.cohort.version,
        mode=record.cohort.mode,
        model=record.cohort.model or None,
        stand_in=record.cohort.stand_in or None,
        recommendation=record.recommendation_value,
        baseline=record.baseline_value,
        done=done,
        extra=record.extra_value,
    )
