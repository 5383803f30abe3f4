import json
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router, Schema

from judgments.accounts.access import ADMINS
from judgments.backends.connection_check import ConnectionCheck, check_connection
from judgments.backends.forms import BackendForm
from judgments.backends.models import Protocol, SavedBackend
from judgments.core.backends.specs import BUILT_IN

router = Router(tags=["backends"])


class BackendFields(Schema):
    name: str
    protocol: Protocol
    url: str
    model: str
    region: str = ""
    usd_per_million_input: float | None = None
    usd_per_million_output: float | None = None
    usd_per_million_cached_input: float | None = None
    requests_per_minute: int | None = None
    options: dict[str, Any] = {}
    key_variable: str = ""


class BackendIn(BackendFields):
    key: str = ""
    remove_key: bool = False


class BackendOut(BackendFields):
    id: int
    has_key: bool


class Backends(Schema):
    built_in: list[str]
    saved: list[BackendOut]


@router.get("/backends", response=Backends)
def list_backends(request: HttpRequest) -> Backends:
    return Backends(built_in=list(BUILT_IN), saved=list(map(BackendOut.from_orm, SavedBackend.objects.all())))


@router.post("/backends", response={201: BackendOut}, auth=ADMINS)
def add_backend(request: HttpRequest, backend: BackendIn) -> SavedBackend:
    return _save(backend, None)


@router.get("/backends/{int:pk}", response=BackendOut)
def get_backend(request: HttpRequest, pk: int) -> SavedBackend:
    return get_object_or_404(SavedBackend, pk=pk)


@router.put("/backends/{int:pk}", response=BackendOut, auth=ADMINS)
def edit_backend(request: HttpRequest, pk: int, backend: BackendIn) -> SavedBackend:
    """Without `key` or `key_variable` the key is kept, unless the address changes."""
    return _save(backend, get_object_or_404(SavedBackend, pk=pk))


@router.delete("/backends/{int:pk}", response={204: None}, auth=ADMINS)
def delete_backend(request: HttpRequest, pk: int) -> None:
    get_object_or_404(SavedBackend, pk=pk).delete()


@router.post("/backends/{int:pk}/test", auth=ADMINS)
def check_backend(request: HttpRequest, pk: int) -> ConnectionCheck:
    """Asks one test question, which a hosted backend bills like any other."""
    return check_connection(get_object_or_404(SavedBackend, pk=pk))


def _save(backend: BackendIn, saved: SavedBackend | None) -> SavedBackend:
    # The standard writer lets NaN and broken text through, for the form to refuse with a message.
    fields = backend.dict() | {"options": json.dumps(backend.options)}
    return BackendForm(fields, instance=saved).save_or_refuse()
