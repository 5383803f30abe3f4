from typing import Any, TypedDict

import msgspec
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.cache import get_conditional_response, set_response_etag
from ninja import Router, Schema

from judgments.accounts.access import ADMINS, EDITORS, Bearer, actor
from judgments.accounts.models import Role
from judgments.core.telemetry import ServedPolicy
from judgments.policies.models import PolicyVersion
from judgments.purposes.creating import attach_policy, create_purpose
from judgments.purposes.erasing.purposes import delete_purpose
from judgments.purposes.gate.documents import GateDocument, gate_document
from judgments.purposes.lookup import purpose_named
from judgments.purposes.models import Purpose
from judgments.purposes.modes.serving import served_policy
from judgments.purposes.next_step import Step
from judgments.purposes.overview import Overview, overview_of, purposes
from judgments.purposes.traffic.documents import (
    TrafficDocument,
    TrafficFigures,
    figures_document,
    traffic_document,
)
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.watch.assessment import Watched

router = Router(tags=["purposes"])
for job in ("ingest", "erasing", "traffic", "gate", "reviews", "watch", "modes", "challenger"):
    router.add_router("", f"judgments.purposes.{job}.api.router")


class PolicyChoice(Schema):
    policy: int | None = None

    def found(self) -> PolicyVersion | None:
        return None if self.policy is None else get_object_or_404(PolicyVersion, pk=self.policy)


class NewPurpose(PolicyChoice):
    name: str


class Standing(TypedDict):
    name: str
    mode: str
    override: str | None
    policy: int | None
    stand_in: str | None
    gate: GateDocument
    # Null outside ENFORCE.
    watch: Watched | None
    alerts: list[str]
    next_step: Step
    url: str


class Deletion(TypedDict):
    # "deleting" or "deleted".
    state: str


class ListedPurpose(Standing, TrafficFigures):
    pass


class PurposeDocument(Standing, TrafficDocument):
    pass


@router.get("/purposes")
def list_purposes(request: HttpRequest) -> list[ListedPurpose]:
    overviews = map(overview_of, purposes())
    return [{**figures_document(overview.traffic), **_standing(overview)} for overview in overviews]


@router.post("/purposes", auth=EDITORS, response={201: Any})
def add_purpose(request: HttpRequest, new: NewPurpose) -> PurposeDocument:
    return _document(create_purpose(new.name, new.found(), actor(request)))


@router.get("/purposes/{name}")
def read_purpose(
    request: HttpRequest, name: str, version: str = "", model: str = "", stand_in: bool = False
) -> PurposeDocument:
    """Traffic, gate and alerts. The filters narrow the traffic's figures, never the gate's."""
    return _document(purpose_named(name), {"version": version, "model": model, "stand_in": stand_in})


@router.delete("/purposes/{name}", auth=ADMINS)
def remove_purpose(request: HttpRequest, name: str) -> Deletion:
    """409 while it is enforced. A worker finishes a large one. Its attempts count again if the name does."""
    delete_purpose(purpose := purpose_named(name), actor(request))
    return {"state": purpose.state}


@router.get("/purposes/{name}/policy", auth=Bearer(Role.INGEST, Role.VIEWER))
def read_policy(request: HttpRequest, name: str) -> ServedPolicy | HttpResponseBase:
    """The mode and policy to apply now. Send its ETag as If-None-Match, and get 304 while it stands."""
    body = msgspec.json.encode(served_policy(purpose_named(name)))
    response = HttpResponse(body, "application/json", headers={"Cache-Control": "no-cache"})
    set_response_etag(response)
    return get_conditional_response(request, etag=response["ETag"], response=response) or response


@router.put("/purposes/{name}/policy", auth=EDITORS)
def set_policy(request: HttpRequest, name: str, choice: PolicyChoice) -> PurposeDocument:
    """Attach a policy by its id, or detach it with null."""
    attach_policy(purpose := purpose_named(name), choice.found(), actor(request))
    return _document(purpose)


def _document(purpose: Purpose, filters: dict[str, Any] | None = None) -> PurposeDocument:
    return {**_standing(overview_of(purpose)), **traffic_document(Selection.of(purpose, filters))}


def _standing(overview: Overview) -> Standing:
    purpose, enforcement = overview.purpose, overview.purpose.enforcement
    return {
        "name": purpose.name,
        "mode": purpose.mode,
        "override": enforcement.summary if enforcement and enforcement.is_override else None,
        "policy": purpose.policy_id,
        "stand_in": overview.stand_in or None,
        "gate": gate_document(overview.gate),
        "watch": overview.watch,
        "alerts": overview.alerts,
        "next_step": overview.next_step,
        "url": purpose.get_absolute_url(),
    }
