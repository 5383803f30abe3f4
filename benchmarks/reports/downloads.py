from itertools import chain

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from benchmarks.reports.selection import Selection
from benchmarks.runs.models import Run


def download(run: Run, extension: str, selection: Selection) -> StreamingHttpResponse:
    from benchmarks.reports.exports import FORMATS

    if extension not in FORMATS:
        raise Http404
    content_type, write = FORMATS[extension]
    selection.kinds_in(run)
    parts = write(run, selection)
    # The first part is made at once, so that a bad selection is refused before the response has begun.
    response = StreamingHttpResponse(chain([next(parts, b"")], parts), content_type=content_type)
    response["Content-Disposition"] = content_disposition_header(True, f"run-{run.pk}.{extension}") or ""
    return response
