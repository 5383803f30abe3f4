"""The gate as the API answers it, and as a sign-off keeps it."""

from dataclasses import dataclass

from msgspec import Struct

from judgments.core.figures import GateState
from judgments.core.structures import filled_from
from judgments.purposes.conflicts import Blocker
from judgments.purposes.gate.assessment import Gate
from judgments.purposes.gate.rates import ErrorRate
from judgments.purposes.models import Attempt
from judgments.purposes.terms import Terms


@dataclass(frozen=True, kw_only=True)
class AttemptDocument(Terms):
    number: int
    try_number: int
    policy: int | None
    labels: list[str]
    started_by: str
    started_at: str


class PoolDocument(Struct):
    records: int
    calls: int
    failed_calls: int
    p95_ms: int | None
    failure_rate: float | None
    dropped: int
    rejected: int
    since: str | None


class ReviewCounts(Struct):
    counted: int
    held_back: int
    needed: int | None
    repeated_inputs: int
    set_aside: int
    # An estimate of how many will have counted when the gate opens.
    expected_total: int | None = None


class GateDocument(Struct):
    state: GateState
    title: str
    blockers: list[Blocker]
    attempt: AttemptDocument | None
    rates: list[ErrorRate]
    pool: PoolDocument
    reviews: ReviewCounts


def gate_document(gate: Gate) -> GateDocument:
    pool = PoolDocument(
        records=gate.pool.counts["records"],
        calls=gate.pool.counts["calls"],
        failed_calls=gate.pool.counts["failed_calls"],
        p95_ms=gate.pool.p95,
        failure_rate=gate.pool.failure_rate,
        dropped=gate.dropped,
        rejected=gate.rejected,
        since=gate.since.isoformat() if gate.since else None,
    )
    reviews = filled_from(gate, ReviewCounts, needed=gate.reviews_needed)
    attempt = attempt_document(gate.attempt) if gate.attempt else None
    return GateDocument(gate.state, gate.title, gate.blockers, attempt, gate.rates, pool, reviews)


def attempt_document(attempt: Attempt) -> AttemptDocument:
    started_at = attempt.started_at.isoformat()
    return filled_from(attempt, AttemptDocument, policy=attempt.policy_id, started_at=started_at)
