from typing import Any

from django.http import Http404, HttpRequest
from ninja import Router

from judgments.purposes.conflicts import ConflictError
from judgments.purposes.lookup import purpose_named, record_in
from judgments.purposes.traffic import records
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.timelines import timeline_of

router = Router()


@router.get("/purposes/{name}/records")
def list_records(request: HttpRequest, name: str, page: int = 1) -> dict[str, Any]:
    """Newest first, without those that wait for a review.

    Filters: `show` (would_block, blocked, abstained, errors, denied_yet_executed, executed_twice,
    unknown_outcome, other_mode), `id`, `scenario`, `reason`, `version`, `model` and `stand_in`.
    """
    found, has_more = records.listed(Selection.of(purpose_named(name), request.GET), request.GET, page)
    return {"records": [records.record_document(record) for record in found], "has_more": has_more}


@router.get("/purposes/{name}/records/{int:record_number}")
def read_record(request: HttpRequest, name: str, record_number: int) -> dict[str, Any]:
    record = record_in(purpose_named(name), record_number)
    if records.is_withheld(record):
        raise ConflictError("This record waits for a review, and is withheld until it has one.")
    receipts = list(records.receipts_of(record).values("call_id", "execution", "at"))
    findings = [finding.kind for finding in record.findings.all()]
    details = {"input": record.input_value, "receipts": receipts, "findings": findings}
    return records.record_document(record) | details


@router.get("/timeline")
def read_timeline(request: HttpRequest, run_id: str) -> dict[str, Any]:
    """The judgments of one run of an application, and each one's share of its end-to-end time."""
    timeline = timeline_of(run_id)
    if not timeline["steps"]:
        raise Http404
    steps = [
        {"purpose": step.record.purpose.name, "at": step.record.at, "elapsed_ms": step.record.elapsed_ms}
        | {"share": step.share, "status": None if step.is_withheld else step.record.status}
        for step in timeline["steps"]
    ]
    derived = [{"name": each.name, "elapsed_ms": each.elapsed_ms} for each in timeline["derived"]]
    return timeline | {"steps": steps, "derived": derived}
