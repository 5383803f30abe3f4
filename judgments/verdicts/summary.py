"""A verdict in brief, as the API and `evalsite judge --json` give it."""

from typing import Any

from judgments.verdicts.models import StoredVerdict


def summarise(stored: StoredVerdict) -> dict[str, Any]:
    verdict = stored.verdict if stored.is_done else None
    reliance = stored.reliance
    progress = {"answered": stored.calls_answered, "expected": stored.calls_expected}
    return {
        "verdict": str(stored.pk),
        "title": stored.title,
        "state": stored.status,
        "note": stored.note or None,
        "progress": progress if stored.is_active else None,
        "conclusion": verdict and verdict.conclusion,
        "members": verdict and verdict.statuses,
        "reasons": verdict and {member.requirement.id: member.judgment.reasoning for member in verdict.members},
        "not_asked": verdict and verdict.not_asked,
        "not_judged": verdict and verdict.not_judged,
        "reliance": reliance and reliance.action,
        "reliance_reason": reliance and reliance.reason,
        "approved": stored.is_approved,
        "stand_in": verdict and verdict.stand_in,
        "imported": bool(stored.original_sha256),
        "invocations": verdict and len(verdict.invocations),
        "usage": verdict and verdict.usage,
        "elapsed_ms": verdict and verdict.elapsed_ms,
        "created_at": stored.created_at,
    }
