"""The gate as the API answers it, and as a sign-off keeps it."""

from dataclasses import asdict, dataclass

from msgspec import Struct

from judgments.purposes.conflicts import Blocker
from judgments.purposes.gate.assessment import Gate
from judgments.purposes.gate.rates import ErrorRate, State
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
    state: State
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
    reviews = ReviewCounts(
        gate.counted,
        gate.held_back,
        gate.reviews_needed,
        gate.repeated_inputs,
        gate.set_aside,
        gate.expected_total,
    )
    attempt = attempt_document(gate.attempt) if gate.attempt else None
    return GateDocument(gate.state, gate.title, gate.blockers, attempt, gate.rates, pool, reviews)


def attempt_document(attempt: Attempt) -> AttemptDocument:
    return AttemptDocument(
        **asdict(attempt.terms),
        number=attempt.number,
        try_number=attempt.try_number,
        policy=attempt.policy_id,
        labels=attempt.labels,
        started_by=attempt.started_by,
        started_at=attempt.started_at.isoformat(),
    )
