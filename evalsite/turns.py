"""Sharing the web process: people's requests take turns, so that applications always find a free thread."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

from django.conf import settings
from django.http import FileResponse, HttpRequest, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from evalsite.environment import WAITING_PER_THREAD

FOR_APPLICATIONS = re.compile(r"POST /api/v1/records|GET /api/v1/purposes/[^/]+/policy|(GET|HEAD) /healthz")


class TakingTurns:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.turns = threading.Semaphore(settings.WEB_THREADS)
        # A request holds a place, and with it a thread, while it waits, runs or is being downloaded.
        self.places = threading.Semaphore(settings.WEB_THREADS * WAITING_PER_THREAD)
        # Writing several exports at once would finish none of them sooner, and slow all else.
        self.writing = threading.Lock()

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if FOR_APPLICATIONS.fullmatch(f"{request.method} {request.path_info}"):
            return self.get_response(request)
        if not self.places.acquire(blocking=False):
            body = {"detail": "Evalsite is busy with other requests. Try again in a few seconds."}
            return JsonResponse(body, status=503, headers={"Retry-After": "5"})
        response = None
        try:
            with self.turns:
                response = self.get_response(request)
            return response
        finally:
            if isinstance(response, StreamingHttpResponse):
                lock = nullcontext() if isinstance(response, FileResponse) else self.writing
                response.streaming_content = _Download(iter(response), lock, self.places.release)
            else:
                self.places.release()


class _Download(Iterator[bytes]):
    """Holds the lock while a part is made, but not while a slow reader takes it."""

    def __init__(self, parts: Iterator[bytes], lock: AbstractContextManager[object], close: Callable[[], None]):
        self.parts, self.lock, self.close = parts, lock, close

    def __next__(self) -> bytes:
        with self.lock:
            return next(self.parts)
