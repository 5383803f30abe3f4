"""A verdict in brief, as the API and `evalsite judge --json` give it."""

from datetime import datetime

import msgspec

from judgments.core.areas.requirements.opinion import Conclusion, Status
from judgments.core.areas.requirements.roster import UnjudgedLine
from judgments.core.requirements.reliance import Action
from judgments.core.requirements.verdict import Total
from judgments.core.telemetry import StandIn
from judgments.verdicts.models import StoredVerdict


class CallsMade(msgspec.Struct):
    answered: int
    expected: int


class VerdictSummary(msgspec.Struct, kw_only=True):
    """What comes from the result is null until `state` is done."""

    verdict: str
    title: str
    state: str
    note: str | None
    progress: CallsMade | None
    conclusion: Conclusion | None
    members: dict[str, Status] | None
    reasons: dict[str, str] | None
    not_asked: dict[str, list[str]] | None
    not_judged: list[UnjudgedLine] | None
    reliance: Action | None
    reliance_reason: str | None
    approved: bool
    stand_in: StandIn | None
    imported: bool
    invocations: int | None
    usage: dict[str, Total] | None
    elapsed_ms: float | None
    created_at: datetime


def summarise(stored: StoredVerdict) -> VerdictSummary:
    verdict, reliance = stored.verdict if stored.is_done else None, stored.reliance
    return VerdictSummary(
        verdict=str(stored.pk),
        title=stored.title,
        state=stored.status,
        note=stored.note or None,
        progress=CallsMade(stored.calls_answered, stored.calls_expected) if stored.is_active else None,
        conclusion=verdict.conclusion if verdict else None,
        members=verdict.statuses if verdict else None,
        reasons={each.requirement.id: each.judgment.reasoning for each in verdict.members} if verdict else None,
        not_asked=verdict.not_asked if verdict else None,
        not_judged=verdict.not_judged if verdict else None,
        reliance=reliance.action if reliance else None,
        reliance_reason=reliance.reason if reliance else None,
        approved=stored.is_approved,
        stand_in=verdict.stand_in if verdict else None,
        imported=bool(stored.original_sha256),
        invocations=len(verdict.invocations) if verdict else None,
        usage=verdict.usage if verdict else None,
        elapsed_ms=verdict.elapsed_ms if verdict else None,
        created_at=stored.created_at,
    )
