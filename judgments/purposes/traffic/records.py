"""Single records and runs. One that waits for a review is withheld, or the review would not be blind."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet

from judgments.core.decisions import Mode, Status
from judgments.core.telemetry import DENY
from judgments.purposes.models import DerivedRecord, Draw, Finding, Outcome, Receipt, Record
from judgments.purposes.reviews.queue import open_draws
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.totals import FAILED

PAGE_SIZE = 50
MAX_TIMELINE_STEPS = 200
KINDS = {
    "would_block": "Would block",
    "blocked": "Blocked",
    "abstained": "Abstained",
    "errors": "Errors",
    "denied_yet_executed": "Denied yet executed",
    "executed_twice": "Executed twice",
    "unknown_outcome": "Unknown outcome",
}
_CONDITIONS = {
    "would_block": Q(verdict=DENY, cohort__mode=Mode.SHADOW),
    "abstained": Q(status=Status.INCONCLUSIVE),
    "errors": Q(status__in=FAILED),
}


@dataclass(frozen=True)
class TimelineStep:
    """`start` and `width` are percentages of the timeline; `share` is of the end-to-end time."""

    record: Record
    is_withheld: bool
    start: float
    width: float
    share: float | None


def listed(selection: Selection, filters: Mapping[str, Any], page: int) -> tuple[list[Record], bool]:
    """A page, newest first, and whether another follows. Filters: `show`, `scenario`, `reason`, `id`."""
    purpose = selection.purpose
    # Adding 0 keeps the database on the index that is in order of time, instead of sorting whole cohorts.
    records = Record.objects.alias(of=F("cohort") + 0).filter(of__in=[each.pk for each in selection.cohorts])
    if (kind := filters.get("show")) in Finding.Kind.values:
        records = records.filter(findings__purpose=purpose, findings__kind=kind).order_by(
            "-findings__record_id"
        )
    else:
        records = records.filter(_CONDITIONS.get(kind or "", Q()), purpose=purpose).order_by("-at", "-pk")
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


def record_document(record: Record) -> dict[str, Any]:
    cohort = record.cohort
    fields = ("at", "run_id", "scenario", "status", "reason", "elapsed_ms", "probability")
    return {
        "record": record.pk,
        "id": record.key,
        "version": cohort.version,
        "mode": cohort.mode,
        "model": cohort.model or None,
        "stand_in": cohort.stand_in or None,
        "recommendation": record.recommendation_value,
    } | {field: getattr(record, field) for field in fields}


def timeline(run_id: str) -> dict[str, Any]:
    """Every purpose's judgments in one run. A record's `at` is taken as the moment that it began."""
    run_id = run_id.replace("\0", "")
    found = Record.objects.filter(run_id=run_id).select_related("purpose", "cohort").defer("input")
    records = list(found.order_by("at", "pk")[:MAX_TIMELINE_STEPS])
    outcome = outcome_of(Outcome.subject_of(run_id))
    end_to_end = outcome.get("end_to_end_ms")
    starts = [(record.at - records[0].at) / timedelta(milliseconds=1) for record in records]
    spans = [(start, start + (record.elapsed_ms or 0)) for start, record in zip(starts, records, strict=True)]
    whole = max([end_to_end or 0, *(end for _, end in spans)]) or 1
    waiting = Draw.objects.filter(record__in=records, attempt=F("record__purpose__attempt"))
    withheld = {draw.record_id for draw in waiting if draw.is_open}
    steps = []
    for record, (start, end) in zip(records, spans, strict=True):
        share = (end - start) / end_to_end if end_to_end else None
        steps.append(
            TimelineStep(record, record.pk in withheld, 100 * start / whole, 100 * (end - start) / whole, share)
        )
    # A generation call or a metric tells what was recommended.
    secret = {record.purpose_id for record in records if record.pk in withheld}
    derived = DerivedRecord.objects.filter(run_id=run_id).exclude(purpose__in=secret)
    judging = sum(end - start for start, end in spans)
    return {
        "run_id": run_id,
        "steps": steps,
        "is_cut": len(records) == MAX_TIMELINE_STEPS,
        "judging_ms": judging,
        "end_to_end_ms": end_to_end,
        "share": judging / end_to_end if end_to_end else None,
        "succeeded": bool(outcome["succeeded"]) if "succeeded" in outcome else None,
        "derived": list(derived.order_by("at", "pk")[:MAX_TIMELINE_STEPS]),
    }
