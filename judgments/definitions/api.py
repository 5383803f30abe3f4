from datetime import datetime
from typing import Annotated, Any

import msgspec
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from judgments.accounts.access import EDITORS
from judgments.core.areas import BUILT_IN
from judgments.core.definition_files import parse_definition
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem
from judgments.core.structures import filled_from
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
    name: Annotated[str | None, Field(pattern=r"^[^\x00]*$")] = None,
    limit: Annotated[int, Field(ge=1, le=1000)] = 100,
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0,
) -> list[DefinitionSummary]:
    """Every version, the newest first."""
    found = DefinitionVersion.objects.defer("content").order_by("-pk")
    if name is not None:
        found = found.filter(name=name)
    shown = found[offset : offset + limit]
    return [filled_from(version, DefinitionSummary, version=version.number) for version in shown]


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


def _whole(version: DefinitionVersion) -> WholeDefinition:
    return filled_from(version, WholeDefinition, version=version.number)
