from datetime import datetime
from typing import TypedDict

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router, Schema
from pydantic import ConfigDict

from judgments.accounts.access import ADMINS, actor
from judgments.core.structures import filled_from
from judgments.purposes.erasing.inputs import Erasure, erase_inputs
from judgments.purposes.erasing.uploads import delete_upload, newest_uploads
from judgments.purposes.lookup import purpose_named
from judgments.purposes.models import Upload

router = Router()

PAGE_SIZE = 100


class WhatToErase(Schema):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    # Needed for `ids`. Without it, `run_ids` are erased in every purpose.
    purpose: str | None = None
    ids: list[str] = []
    run_ids: list[str] = []


class UploadEntry(TypedDict):
    id: int
    name: str
    uploaded_by: str
    at: datetime
    lines: int
    purposes: list[str]
    # "stored", "deleting" or "deleted".
    state: str


@router.post("/erasures", auth=ADMINS)
def erase(request: HttpRequest, what: WhatToErase) -> Erasure:
    """Erase the inputs of these records and tasks, with every copy. Labels and counts stay."""
    purpose = None if what.purpose is None else purpose_named(what.purpose)
    return erase_inputs(actor(request), purpose, what.ids, what.run_ids)


@router.get("/uploads")
def list_uploads(request: HttpRequest, page: int = 1) -> list[UploadEntry]:
    """Files of records, newest first, a hundred to a page."""
    start = (min(max(page, 1), 10**9) - 1) * PAGE_SIZE
    return [_entry(upload) for upload in newest_uploads()[start : start + PAGE_SIZE]]


@router.delete("/uploads/{int:upload_id}", auth=ADMINS)
def remove_upload(request: HttpRequest, upload_id: int) -> UploadEntry:
    """A worker finishes a large one. 409 while it is evidence against a gate, or enforcement rests on it."""
    delete_upload(upload := get_object_or_404(Upload, pk=upload_id), actor(request))
    return _entry(upload)


def _entry(upload: Upload) -> UploadEntry:
    purposes = sorted(purpose.name for purpose in upload.purposes.all())
    return filled_from(upload, UploadEntry, uploaded_by=upload.actor, purposes=purposes)
