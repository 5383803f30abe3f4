"""A verdict as a file, uploaded or downloaded, for the pages and the API alike."""

from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpResponse

from judgments.core.requirements.v6.reading import MAX_BYTES
from judgments.verdicts import work
from judgments.verdicts.models import StoredVerdict


def import_upload(upload: "UploadedFile[bytes]", by: str) -> StoredVerdict:
    return work.import_v6(upload.read(MAX_BYTES + 1), upload.name or "Imported record", by)


def exported(stored: StoredVerdict) -> HttpResponse:
    return _download(stored.export().encode(), f"verdict-{stored.pk}.json")


def as_imported(stored: StoredVerdict) -> HttpResponse:
    if stored.original is None:
        raise Http404("This verdict was not imported.")
    return _download(bytes(stored.original), f"verdict-{stored.pk}-v6.json")


def _download(content: bytes, name: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, content_type="application/json", headers=headers)
