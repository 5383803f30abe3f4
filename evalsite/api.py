"""The HTTP API: every subject's routes under one OpenAPI description."""

import logging
from dataclasses import asdict
from typing import Any

import msgspec
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.defaults import page_not_found
from ninja import NinjaAPI
from ninja.renderers import BaseRenderer
from ninja.security import SessionAuth

from evalsite.database import describe_fault
from evalsite.openapi import Description
from judgments.accounts.access import Bearer
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.purposes.conflicts import ConflictError

logger = logging.getLogger(__name__)

# Each has its routes in `api` and its pages in `urls`.
SUBJECTS = [
    "judgments.accounts",
    "judgments.definitions",
    "judgments.backends",
    "judgments.policies",
    "judgments.purposes",
    "judgments.verdicts",
    "benchmarks.datasets",
    "benchmarks.labelling",
    "benchmarks.examples",
    "benchmarks.runs",
    "benchmarks.reports",
    "benchmarks.exports",
    "benchmarks.panels",
    "benchmarks.calibration",
    "benchmarks.run_labelling",
    "benchmarks.imports",
    "benchmarks.proposals",
]


class Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return msgspec.json.encode(data, enc_hook=str)


api = NinjaAPI(title="Evalsite", version="1", auth=Bearer(Role.VIEWER), renderer=Renderer(), openapi_url=None)
for subject in SUBJECTS:
    api.add_router("", f"{subject}.api.router")


@api.get("/openapi.json", auth=[Bearer(Role.VIEWER), SessionAuth()], include_in_schema=False)
def describe_api(request: HttpRequest) -> HttpResponse:
    """The one route that also admits a person who is signed in, so that a browser can show it."""
    return JsonResponse(Description(api, api.get_root_path({})))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """A script that misspells a route gets JSON, as it does everywhere else in the API."""
    if not request.path_info.startswith("/api/"):
        return page_not_found(request, exception)
    return JsonResponse({"detail": "There is no such route. /api/v1/openapi.json lists them."}, status=404)


@api.exception_handler(InputError)
def refuse(request: HttpRequest, error: Any) -> HttpResponse:
    body = {"detail": str(error), "problems": [asdict(problem) for problem in error.problems]}
    return api.create_response(request, body, status=422)


@api.exception_handler(OperationalError)
def ask_to_retry(request: HttpRequest, error: Any) -> HttpResponse:
    logger.error(describe_fault(error))
    body = {"detail": "The database is away, busy or full. Try again; the server's log says more."}
    return api.create_response(request, body, status=503)


@api.exception_handler(ConflictError)
def refuse_for_now(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"detail": str(error), "blockers": error.blockers}, status=409)
