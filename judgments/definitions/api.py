from datetime import datetime
from typing import Any

import msgspec
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from msgspec.structs import asdict
from ninja import Query, Router, Schema

from judgments.accounts.access import EDITORS
from judgments.core.areas import BUILT_IN
from judgments.core.definition_files import parse_definition
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem
from judgments.definitions import trial, versions
from judgments.definitions.choosing import built_in_area
from judgments.definitions.models import DefinitionVersion

router = Router(tags=["definitions"])

DEFINITION_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": {"type": "object"}},
            "application/yaml": {"schema": {"type": "string"}},
        },
    }
}


class OneCase(Schema):
    backend: str
    input: Any


class DefinitionSummary(msgspec.Struct):
    id: int
    name: str
    version: int
    sha256: str
    is_example: bool
    created_at: datetime


class WholeDefinition(DefinitionSummary):
    definition: Definition


class DefinitionDiff(msgspec.Struct):
    against: int | None = None
    diff: str | None = None


class BuiltInArea(msgspec.Struct):
    name: str
    title: str
    caveat: str
    definition: Definition


@router.get("/definitions")
def list_definitions(
    request: HttpRequest,
    name: str | None = Query(None, pattern=r"^[^\x00]*$"),  # type: ignore[type-arg]
    limit: int = Query(100, ge=1, le=1000),  # type: ignore[type-arg]
    offset: int = Query(0, ge=0, le=10**9),  # type: ignore[type-arg]
) -> list[DefinitionSummary]:
    """Every version, the newest first."""
    found = DefinitionVersion.objects.defer("content").order_by("-pk")
    if name is not None:
        found = found.filter(name=name)
    return [_summary(version) for version in found[offset : offset + limit]]


@router.post("/definitions", auth=EDITORS, response={201: Any}, openapi_extra=DEFINITION_BODY)
def create_definition(request: HttpRequest, name: str = "") -> WholeDefinition:
    """The body is the definition, in JSON or YAML. A name that exists gets its next version."""
    try:
        text = request.body.decode()
    except UnicodeDecodeError:
        raise InputError(Problem("The body is not UTF-8.", "Send it as UTF-8.")) from None
    return _whole(DefinitionVersion.store(parse_definition(text, name), as_latest=True))


@router.get("/definitions/{int:id}")
def read_definition(request: HttpRequest, id: int) -> WholeDefinition:
    return _whole(get_object_or_404(DefinitionVersion, pk=id))


@router.get("/definitions/{int:id}/diff")
def diff_definition(request: HttpRequest, id: int, against: int | None = None) -> DefinitionDiff:
    """What changed since the version with the id `against`, by default the one before."""
    version = get_object_or_404(DefinitionVersion, pk=id)
    old = versions.previous(version) if against is None else get_object_or_404(DefinitionVersion, pk=against)
    return DefinitionDiff(old.pk, versions.diff(old, version)) if old else DefinitionDiff()


@router.post("/definitions/{int:id}/try", auth=EDITORS)
def try_definition(request: HttpRequest, id: int, case: OneCase) -> trial.Trial:
    """Ask one backend about one input. Nothing is stored."""
    return trial.try_case(get_object_or_404(DefinitionVersion, pk=id).area, case.backend, case.input)


@router.delete("/definitions/{int:id}", auth=EDITORS, response={204: None})
def delete_definition(request: HttpRequest, id: int) -> None:
    versions.delete(get_object_or_404(DefinitionVersion, pk=id))


@router.get("/areas")
def list_areas(request: HttpRequest) -> list[BuiltInArea]:
    """The built-in areas with their default definitions."""
    return [
        BuiltInArea(name, area.title, area.caveat, area.default_definition()) for name, area in BUILT_IN.items()
    ]


@router.post("/areas/{name}/try", auth=EDITORS)
def try_area(request: HttpRequest, name: str, case: OneCase) -> trial.Trial:
    return trial.try_case(built_in_area(name), case.backend, case.input)


def _summary(version: DefinitionVersion) -> DefinitionSummary:
    return DefinitionSummary(
        version.pk, version.name, version.number, version.sha256, version.is_example, version.created_at
    )


def _whole(version: DefinitionVersion) -> WholeDefinition:
    return WholeDefinition(**asdict(_summary(version)), definition=version.definition)
