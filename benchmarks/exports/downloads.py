from collections.abc import Iterator
from itertools import chain

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run


def download(run: Run, extension: str, selection: Selection) -> StreamingHttpResponse:
    """Written while it is being read."""
    from benchmarks.exports.formats import FORMATS
    from benchmarks.results.reading import check_selection

    if extension not in FORMATS:
        raise Http404
    check_selection(run, selection)
    _, write = FORMATS[extension]
    return as_attachment(run, extension, write(run, selection))


def as_attachment(run: Run, extension: str, parts: Iterator[bytes]) -> StreamingHttpResponse:
    from benchmarks.exports.formats import FORMATS

    content_type, _ = FORMATS[extension]
    # The first part is made at once, so that a fault in it is not taken for an empty file.
    response = StreamingHttpResponse(chain([next(parts, b"")], parts), content_type=content_type)
    response["Content-Disposition"] = content_disposition_header(True, f"run-{run.pk}.{extension}") or ""
    return response
