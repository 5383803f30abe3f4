from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.defaultfilters import filesizeformat
from django.utils.deprecation import MiddlewareMixin

from judgments.core.errors import InputError

Handler = Callable[[HttpRequest], HttpResponse]

MAX_ANONYMOUS_BYTES = 64 * 1024
# This route reads a chunked body itself, up to its own limit.
READS_CHUNKS = "/api/v1/records"

# Plotly styles its charts inline and draws their PNG downloads from blobs.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return add_policy


class InputErrorMiddleware(MiddlewareMixin):
    """Bad input that no form has caught, such as a filter typed into the address, gets a page that says why."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, InputError):
            return None
        return render(request, "400.html", {"problems": error.problems}, status=400)


class BodyLimitMiddleware(MiddlewareMixin):
    """Refuses a body by its stated length, before any of it is read."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        length = request.headers.get("Content-Length", "")
        if not length.isdecimal():
            # Django would take a chunked body for an empty one, and answer as if all were well.
            is_chunked = "Transfer-Encoding" in request.headers
            if is_chunked and request.path_info != READS_CHUNKS:
                return _refuse(request, 411, "Send the body with a Content-Length header.")
            return None
        limit = _body_limit(request)
        if int(length) > limit:
            size = filesizeformat(limit).replace("\xa0", " ")
            return _refuse(request, 413, f"The request is larger than {size}. Send it in smaller parts.")
        return None


def _body_limit(request: HttpRequest) -> int:
    # The API checks its token before it reads a body.
    if not _is_for_api(request) and not request.user.is_authenticated:
        return MAX_ANONYMOUS_BYTES
    if request.content_type == "multipart/form-data":
        return settings.MAX_UPLOAD_BYTES
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def _is_for_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def _refuse(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    if _is_for_api(request):
        return JsonResponse({"detail": reason}, status=status)
    return render(request, "400.html", {"problems": [reason]}, status=status)
