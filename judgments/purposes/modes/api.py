from datetime import datetime
from typing import Any, TypedDict

from django.http import HttpRequest, HttpResponse
from ninja import Router
from ninja.errors import HttpError

from judgments.accounts.access import ADMINS, EDITORS, actor, is_admin
from judgments.core.decisions import Mode
from judgments.purposes.lookup import purpose_named
from judgments.purposes.modes import changes
from judgments.purposes.modes.evidence import evidence_file
from judgments.purposes.watch.api import Justification, WatchChange

router = Router()


class Signing(WatchChange):
    # For a sign-off: data_sources, permissions and failure_handling.
    checklist: list[str] = []
    # The number of the attempt whose evidence you read.
    attempt: int | None = None

    def signed_by(self, admin: str) -> changes.Signature:
        return changes.Signature(admin, self.checklist, self.attempt, self.terms())


class ModeChange(Signing):
    """The terms of the watch are for ENFORCE. Left out, they stay as they were, or are 50 reviews and false."""

    mode: Mode


class ModeNow(TypedDict):
    mode: str


class AuditEntry(TypedDict):
    at: datetime
    actor: str
    action: str
    summary: str
    # A snapshot, in the shape of the release that wrote it.
    evidence: Any


@router.put("/purposes/{name}/mode", auth=EDITORS)
def set_mode(request: HttpRequest, name: str, change: ModeChange) -> ModeNow:
    """ENFORCE is an admin's sign-off: 409 with the blockers while anything stands in its way."""
    purpose = purpose_named(name)
    if change.mode != Mode.ENFORCE:
        changes.stop_enforcing(purpose, actor(request), change.mode)
    elif is_admin(request):
        changes.sign_off(purpose, change.signed_by(actor(request)))
    else:
        raise HttpError(403, "Only an admin can sign off.")
    return {"mode": purpose.mode}


@router.post("/purposes/{name}/override", auth=ADMINS)
def override_gate(request: HttpRequest, name: str, given: Justification) -> ModeNow:
    """Enforce whatever the gate says. The purpose shows as overridden for as long as that lasts."""
    changes.override(purpose := purpose_named(name), actor(request), given.reason)
    return {"mode": purpose.mode}


@router.get("/purposes/{name}/audit-log")
def read_audit_log(request: HttpRequest, name: str) -> list[AuditEntry]:
    """Oldest first."""
    events = purpose_named(name).audit_log.order_by("pk")
    return list(events.values("at", "actor", "action", "summary", "evidence"))


@router.get("/purposes/{name}/evidence")
def export_evidence(request: HttpRequest, name: str) -> HttpResponse:
    """One HTML file."""
    return evidence_file(purpose_named(name))
