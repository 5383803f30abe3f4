from typing import Any

from django.http import HttpRequest
from ninja import Body, Router

from judgments.accounts.access import EDITORS, actor
from judgments.purposes.gate.assessment import assess_gate
from judgments.purposes.gate.attempts import start_attempt
from judgments.purposes.gate.documents import AttemptDocument, GateDocument, attempt_document, gate_document
from judgments.purposes.lookup import purpose_named
from judgments.purposes.terms import Terms

router = Router()


@router.post("/purposes/{name}/attempts", auth=EDITORS, response={201: Any})
def add_attempt(request: HttpRequest, name: str, terms: Body[Terms]) -> GateDocument:
    """Start an attempt at the gate, and answer with the gate. The same terms continue the same attempt."""
    start_attempt(purpose := purpose_named(name), actor(request), terms)
    return gate_document(assess_gate(purpose))


@router.get("/purposes/{name}/attempts")
def list_attempts(request: HttpRequest, name: str) -> list[AttemptDocument]:
    return [attempt_document(attempt) for attempt in purpose_named(name).attempts.order_by("-number")]
