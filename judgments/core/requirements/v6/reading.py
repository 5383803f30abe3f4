"""Reads one of Agent Eval's V6 records as a verdict. Nothing that the record names is loaded or called."""

import json
from typing import Any

import msgspec
from msgspec.structs import replace

from judgments.core.areas.requirements.opinion import Opinion, Status
from judgments.core.areas.requirements.roster import Requirement
from judgments.core.decisions import Failure
from judgments.core.errors import InputError, Problem
from judgments.core.json_text import RepeatedKeyError, is_deeper_than, with_unique_keys
from judgments.core.requirements.reliance import Reliance
from judgments.core.requirements.v6 import shapes as v6
from judgments.core.requirements.v6.checks import attempt_status, check_judgment, derived_status, invocations_of
from judgments.core.requirements.verdict import Attempt, Invocation, Member, Verdict

MAX_BYTES = 2**20
MAX_LEVELS = 64

UNNAMED = Requirement("judgment", "The record names no requirement.")
_SHAPE_BY_KEY = {"verdict": v6.Evaluation, "judgment": v6.Verdict}


def read_v6(content: bytes) -> tuple[Verdict, Reliance | None]:
    """The record may be an evaluation, or a verdict or judgment without that envelope."""
    document = _strict_json(content)
    if not isinstance(document, dict) or document.get("schemaVersion") != 6:
        raise InputError("This is not a V6 record: it needs “schemaVersion”: 6. Older ones are not migrated.")
    shape = next((shape for key, shape in _SHAPE_BY_KEY.items() if key in document), v6.RecordedJudgment)
    try:
        record = msgspec.convert(document, shape)
        members = _members(record.verdict if isinstance(record, v6.Evaluation) else record)
    except msgspec.ValidationError as error:
        raise InputError(f"This does not have the shape of a V6 record: {error}.") from None
    verdict = Verdict(members=members, invocations=[_invocation(call) for call in invocations_of(record)])
    return verdict, _reliance(record) if isinstance(record, v6.Evaluation) else None


def _strict_json(content: bytes) -> Any:
    if len(content) > MAX_BYTES:
        raise InputError("The record is larger than 1 MiB, which no V6 record may be.")
    try:
        text = content.decode("utf-8-sig")
        if is_deeper_than(MAX_LEVELS, with_unique_keys(text)):
            raise InputError(f"The record is nested more than {MAX_LEVELS} levels deep.")
        # Only this reader refuses NaN and half characters.
        return msgspec.json.decode(text)
    except RepeatedKeyError as key:
        raise InputError(f"The key {str(key)!r} appears twice in one object.") from None
    except json.JSONDecodeError as error:
        raise InputError(Problem(f"This is not one JSON document: {error.msg}.", line=error.lineno)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not JSON that can be read: {error}.") from None


def _members(record: Any) -> list[Member]:
    """A roster's members; anything else is a roster of one, whose table gives the same conclusion."""
    if isinstance(record, v6.RecordedJudgment):
        check_judgment(record)
        return [Member(_requirement(record.requirement), _judgment(record), _refusals(record))]
    status = derived_status(record)
    if record.provenance.kind == "ROSTER":
        return [_member(*pair) for pair in zip(record.roster, record.composite_attempts, strict=True)]
    requirement = _requirement(record.requirement or record.judgment.requirement)
    return [Member(requirement, _judgment(record.judgment, status), _attempts(record))]


def _member(requirement: v6.Requirement, attempt: v6.Attempt) -> Member:
    counted = _attempt(attempt)
    attempts = _attempts(attempt.used) if attempt.used else [counted]
    return Member(_requirement(requirement), counted.judgment, attempts)


def _attempts(verdict: v6.Verdict) -> list[Attempt]:
    if verdict.composite_attempts:
        return [_attempt(attempt) for attempt in verdict.composite_attempts]
    attempts = []
    for seat, opinion in zip(verdict.seats, verdict.individual, strict=True):
        if seat.rejection:
            attempts.append(Attempt(seat.verdict_key, _judgment(seat.rejection), _judgment(opinion)))
        else:
            attempts += _refusals(opinion, seat.verdict_key) or [Attempt(seat.verdict_key, _judgment(opinion))]
    return attempts


def _attempt(attempt: v6.Attempt) -> Attempt:
    if attempt.used:
        return Attempt(attempt.name, _judgment(attempt.used.judgment, attempt_status(attempt)))
    original = _judgment(attempt.verdict.judgment) if attempt.verdict else None
    reasoning = "The answer was refused." if original else "The attempt failed."
    code, ids = attempt.disposition_reason or "stage_failed", original.invocation_ids if original else []
    return Attempt(attempt.name, Opinion(Status.ERROR, reasoning, code, invocation_ids=ids), original)


def _refusals(judgment: v6.RecordedJudgment, name: str = "judge") -> list[Attempt]:
    refused = judgment.refused_return
    return [Attempt(name, _judgment(judgment), _judgment(refused.original))] if refused else []


def _judgment(judgment: v6.RecordedJudgment, status: Status | None = None) -> Opinion:
    return Opinion(
        status or judgment.status,
        judgment.reasoning,
        judgment.reason_code,
        checks={check.id: _judgment(check.judgment) for check in judgment.checks},
        invocation_ids=[*judgment.invocation_ids, *(call.id for call in judgment.invocations)],
    )


def _requirement(requirement: v6.Requirement | None) -> Requirement:
    if requirement is None:
        return UNNAMED
    plain = Requirement(requirement.id, requirement.text)
    match requirement.specification:
        case v6.Rfc2119(keyword=keyword, reason=reason, applicability=condition):
            return replace(plain, keyword=keyword, reason=reason, applies_when=condition)
        case v6.Ears(title=title, applicability=condition):
            return replace(plain, title=title, applies_when=condition)
    return plain


def _invocation(call: v6.Invocation) -> Invocation:
    text, usage = call.native_facts.get("text"), call.native_facts.get("usage")
    counts = usage if isinstance(usage, dict) else {}
    # Malformed usage is left out, and so stays unknown.
    tokens = {name: count for name, count in counts.items() if type(count) is int and 0 <= count < 2**63}
    return Invocation(
        id=call.id,
        backend=call.protocol,
        model=call.model,
        text=text if isinstance(text, str) else None,
        raw=msgspec.json.encode(call.native_facts).decode(),
        failure=None if call.completed else Failure("INCOMPLETE", "The call did not complete."),
        elapsed_ms=call.duration_millis,
        input_tokens=tokens.get("inputTokens"),
        output_tokens=tokens.get("outputTokens"),
    )


def _reliance(record: v6.Evaluation) -> Reliance | None:
    result = record.policy_result
    if isinstance(result, v6.NotRequested):
        return None
    policy = f"{result.attribution.id} {result.attribution.version}" if result.attribution else "policy"
    if isinstance(result, v6.Decided):
        return Reliance(result.decision.action, result.decision.reason, f"imported {policy}")
    reason = f"The policy failed with {result.failure.type}: {result.failure.message}"
    return Reliance(None, reason, f"imported {policy}")
