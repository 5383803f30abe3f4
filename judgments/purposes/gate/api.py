from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema, Status

from judgments.accounts.access import Bearer, actor
from judgments.accounts.models import Role
from judgments.core.thresholds import Fallback
from judgments.purposes.gate.assessment import assess_gate
from judgments.purposes.gate.attempts import start_attempt
from judgments.purposes.gate.documents import attempt_document, gate_document
from judgments.purposes.lookup import purpose_named

router = Router()


class Terms(Schema):
    """Limits are shares: 0.05 is 5%. With a policy attached, the first three fields default to its own."""

    model_config = {"extra": "forbid"}

    version: str | None = None
    served_model: str | None = None
    fallback: Fallback | None = None
    max_false_approvals: float | None = None
    max_false_blocks: float | None = None
    max_enforced_error: float | None = None
    max_p95_ms: float
    max_failure_rate: float
    scenarios: list[str] = []
    is_practice: bool = False


@router.post("/purposes/{name}/attempts", auth=Bearer(Role.EDITOR), response={201: dict[str, Any]})
def add_attempt(request: HttpRequest, name: str, terms: Terms) -> Status[dict[str, Any]]:
    """Start an attempt at the gate, and answer with the gate. The same terms continue the same attempt."""
    start_attempt(purpose := purpose_named(name), actor(request), **terms.model_dump())
    return Status(201, gate_document(assess_gate(purpose)))


@router.get("/purposes/{name}/attempts")
def list_attempts(request: HttpRequest, name: str) -> list[dict[str, Any]]:
    return [attempt_document(attempt) for attempt in purpose_named(name).attempts.order_by("-number")]
