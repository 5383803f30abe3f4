"""The gate as plain data: what the API answers, and what a sign-off keeps."""

from dataclasses import asdict
from typing import Any

from django.forms.models import model_to_dict

from judgments.purposes.gate.assessment import Gate
from judgments.purposes.models import Attempt


def gate_document(gate: Gate) -> dict[str, Any]:
    counts = gate.pool.counts
    return {
        "state": gate.state,
        "title": gate.title,
        "blockers": [asdict(blocker) for blocker in gate.blockers],
        "attempt": gate.attempt and attempt_document(gate.attempt),
        "rates": [asdict(rate) for rate in gate.rates],
        "pool": {
            "records": counts["records"],
            "calls": counts["calls"],
            "failed_calls": counts["failed_calls"],
            "p95_ms": gate.pool.p95,
            "failure_rate": gate.pool.failure_rate,
            "dropped": gate.dropped,
            "rejected": gate.rejected,
            "since": gate.since and gate.since.isoformat(),
        },
        "reviews": {
            "counted": gate.counted,
            "held_back": gate.held_back,
            "needed": gate.reviews_needed,
            "repeated_inputs": gate.repeated_inputs,
            "set_aside": gate.set_aside,
        },
    }


def attempt_document(attempt: Attempt) -> dict[str, Any]:
    fields = model_to_dict(attempt, exclude=["id", "purpose", "is_closed"])
    return fields | {"started_at": attempt.started_at.isoformat()}
