"""A challenger as the API answers it and the page shows it."""

from django.db.models import Count, Sum
from msgspec import Struct

from judgments.purposes.challenger.cost import ChallengerCost, cost_of
from judgments.purposes.challenger.pairs import Comparison, compare
from judgments.purposes.challenger.pool import ChallengerPool
from judgments.purposes.gate.assessment import Gate
from judgments.purposes.gate.documents import GateDocument, gate_document
from judgments.purposes.models import Challenger, Purpose


class ChallengerDocument(Struct):
    policy: int | None
    # Null where the application's records give the answers.
    backend: str | None
    version: str
    # Null until the backend has answered.
    served_model: str | None
    cost: ChallengerCost
    calls: int
    # Null if no call has a price.
    spent_usd: float | None
    gate: GateDocument
    comparison: Comparison


def challenger_document(purpose: Purpose, challenger: Challenger, gate: Gate) -> ChallengerDocument:
    attempt, spec = challenger.attempt, challenger.spec
    spent = challenger.calls.aggregate(calls=Count("pk"), usd=Sum("cost_usd"))
    return ChallengerDocument(
        policy=attempt.policy_id,
        backend=spec.name if spec else None,
        version=attempt.version,
        served_model=attempt.served_model if challenger.is_model_known else None,
        cost=cost_of(purpose, challenger),
        calls=spent["calls"],
        spent_usd=spent["usd"],
        gate=gate_document(gate),
        comparison=compare(ChallengerPool(challenger)),
    )
