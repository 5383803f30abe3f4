from dataclasses import replace
from io import BytesIO
from typing import TypedDict

from django.http import HttpRequest
from ninja import Router
from ninja.errors import HttpError

from judgments.accounts.access import Bearer, actor
from judgments.accounts.models import Role
from judgments.core.telemetry import MAX_BATCH_BYTES
from judgments.purposes.ingest.batches import BatchTooLargeError, ingest_batch

router = Router()

_BODY = {"required": True, "content": {"application/x-ndjson": {"schema": {"type": "string"}}}}


class RejectedLine(TypedDict):
    line: int | None
    reason: str


class BatchAnswer(TypedDict):
    accepted: int
    duplicates: int
    rejected: list[RejectedLine]


@router.post("/records", auth=Bearer(Role.INGEST), openapi_extra={"requestBody": _BODY})
def send_records(request: HttpRequest) -> BatchAnswer:
    """JSON Lines or a JSON array of records, receipts, outcomes, late inputs and dropped counts.

    The answer comes once they are stored. A bad line is rejected by its number, and the others are kept.
    """
    try:
        answer = ingest_batch(_body(request), actor(request))
    except BatchTooLargeError as error:
        raise HttpError(413, str(error)) from None
    rejected = [RejectedLine(line=each.line, reason=str(replace(each, line=None))) for each in answer.rejected]
    return {"accepted": answer.accepted, "duplicates": answer.duplicates, "rejected": rejected}


def _body(request: HttpRequest) -> BytesIO:
    # Django takes a chunked body for an empty one, so that is read from the server's own stream.
    stream = request if request.headers.get("Content-Length") else request.META["wsgi.input"]
    if len(body := stream.read(MAX_BATCH_BYTES + 1)) > MAX_BATCH_BYTES:
        raise BatchTooLargeError
    return BytesIO(body)
