"""Single records. One that waits for a review is withheld, or the review would not be blind."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypedDict

from django.db.models import Q, QuerySet

from judgments.core.decisions import Mode, Status
from judgments.core.rule import DENY
from judgments.purposes.gate.pool import of_cohorts
from judgments.purposes.models import Outcome, Receipt, ReceiptFinding, Record
from judgments.purposes.reviews.queue import open_draws
from judgments.purposes.totals import FAILED
from judgments.purposes.traffic.selection import Selection

PAGE_SIZE = 50
KINDS = {
    "would_block": "Would block",
    "blocked": "Blocked",
    "abstained": "Abstained",
    "errors": "Errors",
    "denied_yet_executed": "Denied yet executed",
    "executed_twice": "Executed twice",
    "unknown_outcome": "Unknown outcome",
    "other_mode": "Not in the mode served",
}
_CONDITIONS = {
    "would_block": Q(verdict=DENY, cohort__mode=Mode.SHADOW),
    "abstained": Q(status=Status.INCONCLUSIVE),
    "errors": Q(status__in=FAILED),
}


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


def listed(selection: Selection, filters: Mapping[str, Any], page: int) -> tuple[list[Record], bool]:
    """A page, newest first, and whether another follows. Filters: `show`, `scenario`, `reason`, `id`."""
    purpose = selection.purpose
    records = of_cohorts(Record.objects.all(), selection.cohorts)
    if (kind := filters.get("show")) in ReceiptFinding.Kind.values:
        records = records.filter(findings__purpose=purpose, findings__kind=kind)
        records = records.order_by("-findings__record_id")
    else:
        records = records.filter(_CONDITIONS.get(kind or "", Q())).order_by("-at", "-pk")
    if kind == "other_mode":
        since = Q(at__gte=purpose.mode_set_at) if purpose.mode_set_at else Q()
        records = records.filter(since).exclude(cohort__mode=purpose.mode)
    for name, field in {"scenario": "scenario", "reason": "reason", "id": "key"}.items():
        if value := filters.get(name):
            records = records.filter(**{field: value.replace("\0", "")})
    records = records.exclude(pk__in=open_draws(purpose).values("record")).select_related("cohort")
    start = (min(max(page, 1), 10**9) - 1) * PAGE_SIZE
    rows: list[Record] = list(records.defer("input")[start : start + PAGE_SIZE + 1])
    return rows[:PAGE_SIZE], len(rows) > PAGE_SIZE


def is_withheld(record: Record) -> bool:
    return open_draws(record.purpose).filter(record=record).exists()


def receipts_of(record: Record) -> QuerySet[Receipt]:
    about = Q(decision_key=record.key) if record.key else Q(pk=None)
    about |= Q(run_id=record.run_id) if record.run_id else Q(pk=None)
    return Receipt.objects.filter(about, purpose=record.purpose_id).order_by("at", "pk")[:PAGE_SIZE]


def outcome_of(*subjects: str) -> dict[str, float]:
    return dict(Outcome.objects.filter(subject__in=subjects).values_list("measure", "value"))


def record_document(record: Record) -> RecordDocument:
    cohort = record.cohort
    return {
        "record": record.pk,
        "id": record.key,
        "version": cohort.version,
        "mode": cohort.mode,
        "model": cohort.model or None,
        "stand_in": cohort.stand_in or None,
        "recommendation": record.recommendation_value,
        "at": record.at,
        "run_id": record.run_id,
        "scenario": record.scenario,
        "status": record.status,
        "reason": record.reason,
        "elapsed_ms": record.elapsed_ms,
        "probability": record.probability,
    }
