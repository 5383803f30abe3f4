from datetime import datetime
from typing import Any, TypedDict

from django.http import Http404, HttpRequest
from ninja import Router

from judgments.core.structures import filled_from
from judgments.purposes.actions import Baseline
from judgments.purposes.conflicts import ConflictError
from judgments.purposes.lookup import purpose_named, record_in
from judgments.purposes.traffic import records
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.timelines import TaskTimes, timeline_of

router = Router()


class RecordPage(TypedDict):
    records: list[records.RecordDocument]
    has_more: bool


class ReceiptEntry(TypedDict):
    call_id: str | None
    execution: str
    done: records.Done | None
    at: datetime


class RecordDetails(records.RecordDocument):
    input: Any
    erased_at: datetime | None
    receipts: list[ReceiptEntry]
    findings: list[str]


class TimedDecision(TypedDict):
    purpose: str
    at: datetime
    elapsed_ms: float | None
    share: float | None
    # These are null while the record waits for a review.
    status: str | None
    recommendation: Any
    baseline: Baseline
    done: list[records.Done] | None


class TimedDerivation(TypedDict):
    name: str
    elapsed_ms: float


class Timeline(TaskTimes):
    steps: list[TimedDecision]
    derived: list[TimedDerivation]


@router.get("/purposes/{name}/records")
def list_records(request: HttpRequest, name: str, page: int = 1) -> RecordPage:
    """Newest first, without those that wait for a review.

    Filters: `show` (would_block, blocked, stopped_by_fallback, abstained, errors, agrees, differs,
    only_model_right, only_today_right, denied_yet_executed, executed_twice, unknown_outcome, other_mode),
    `id`, `scenario`, `reason`, `version`, `model` and `stand_in`.
    `search` takes a record's id, a task's id, or text in the application's own fields.
    """
    found, has_more = records.listed(Selection.of(purpose_named(name), request.GET), request.GET, page)
    documents = [records.record_document(*each) for each in records.with_what_was_done(found)]
    return {"records": documents, "has_more": has_more}


@router.get("/purposes/{name}/records/{int:record_number}")
def read_record(request: HttpRequest, name: str, record_number: int) -> RecordDetails:
    record = record_in(purpose_named(name), record_number)
    if records.is_withheld(record):
        raise ConflictError("This record waits for a review, and is withheld until it has one.")
    receipts = [filled_from(each, ReceiptEntry, done=each.done_value) for each in records.receipts_of(record)]
    findings = [finding.kind for finding in record.findings.all()]
    document = records.record_document(*records.with_what_was_done([record])[0])
    return {
        **document,
        "input": record.input_value,
        "erased_at": record.erased_at,
        "receipts": receipts,
        "findings": findings,
    }


@router.get("/timeline")
def read_timeline(request: HttpRequest, run_id: str) -> Timeline:
    """The judgments of one task of an application, and each one's share of its end-to-end time."""
    times, steps, derived = timeline_of(run_id)
    if not steps:
        raise Http404
    decisions = [
        TimedDecision(
            purpose=step.record.purpose.name,
            at=step.record.at,
            elapsed_ms=step.record.elapsed_ms,
            share=step.share,
            status=None if step.is_withheld else step.record.status,
            recommendation=None if step.is_withheld else step.record.recommendation_value,
            baseline=None if step.is_withheld else step.record.baseline_value,
            done=None if step.is_withheld else step.done,
        )
        for step in steps
    ]
    return {**times, "steps": decisions, "derived": [filled_from(each, TimedDerivation) for each in derived]}
