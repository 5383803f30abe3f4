"""The forms in which AgentScope Java reports a decision, turned into the fields of our own record."""

import re
from datetime import UTC, datetime
from typing import Any

from judgments.core.errors import InputError, Problem

EVENT = "jev.decision"
GENERATION_CALL = "routing-call"
PRINTED_START = b"Record["

# Records that the service derives from a decision. Counting them would count that decision again.
_DERIVED_FROM = {"evaluation.": "trace_evaluation", "supervision.": "task_supervision"}
_CALL_STATUSES = {"COMPLETED": "DECIDED"}
_ISO_DURATION = re.compile(r"PT(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?")
_PRINTED = re.compile(
    r"Record\[purpose=(?P<purpose>[^,]*), version=(?P<version>.*?), mode=(?P<mode>\w+), "
    r"status=(?P<status>\w+), reason=(?P<reason>[^,]*), elapsed=(?P<elapsed>[^,]+), "
    r"recommendation=\{(?P<recommendation>.*)\}\]"
)
_MAX_PRINTED_LENGTH = 4_000
# Our own fields, and the keys under which a recommendation may hold them.
_CARRIED = {
    "model": (str, ["judgeModel"]),
    "probability": (float, ["probability", "confidence"]),
    "input_tokens": (int, ["judgeInputTokens", "inputTokens", "input_tokens"]),
    "output_tokens": (int, ["judgeOutputTokens", "outputTokens", "output_tokens"]),
}
_CARRIERS = frozenset(key for _, keys in _CARRIED.values() for key in keys)


def as_own_fields(row: dict[str, Any]) -> dict[str, Any]:
    """A row that is in our own format already comes back as it is."""
    if "payload" in row or row.get("type") == EVENT:
        row = _from_event(row)
    elif "elapsedMillis" in row and "purpose" not in row:
        row = _from_call_record(row)
    if "elapsed" in row and "elapsed_ms" not in row:
        row = row | {"elapsed_ms": _milliseconds(row["elapsed"])}
    if isinstance(recommendation := row.get("recommendation"), dict):
        row = _carried(recommendation, row.get("purpose")) | row
    return row


def unwrapped(row: dict[str, Any]) -> list[Any] | None:
    """The events of a saved reply from the service, or None if the row is not such a list."""
    if "purpose" in row or "payload" in row:
        return None
    return next((row[key] for key in ("events", "data", "items") if isinstance(row.get(key), list)), None)


def parse_printed(text: str) -> dict[str, Any]:
    """A record as Java's `toString` prints it."""
    if len(text) > _MAX_PRINTED_LENGTH or not (match := _PRINTED.fullmatch(text.strip())):
        raise InputError(Problem("This is not a whole printed record.", "Write one Record[...] a line."))
    # Nothing is escaped, so a new entry can be told only by its "key=".
    entries = re.split(r", (?=[\w.]+=)", match["recommendation"])
    recommendation = dict(entry.split("=", 1) for entry in entries if "=" in entry)
    return match.groupdict() | {"recommendation": recommendation}


def derived_from(purpose: str) -> str | None:
    """The purpose that a derived record belongs to, or None for a decision of its own."""
    if purpose == GENERATION_CALL:
        return "phase-routing"
    return _DERIVED_FROM.get(purpose[: purpose.find(".") + 1])


def _from_event(event: dict[str, Any]) -> dict[str, Any]:
    if event.get("type", EVENT) != EVENT:
        raise InputError(Problem(f"Only {EVENT} events are decisions.", field="type"))
    payload = event.get("payload", event)
    if not isinstance(payload, dict):
        raise InputError(Problem("An event's payload is an object.", field="payload"))
    session, number = event.get("sessionId", event.get("session_id")), event.get("seq")
    place = None if session is None or number is None else f"{session}:{number}"
    at = event.get("createdAt", event.get("created_at"))
    if isinstance(at, int | float) and 0 <= at < 1e14:
        # As seconds, 1e11 would be the year 5138; as milliseconds it is 1973.
        at = datetime.fromtimestamp(at if at < 1e11 else at / 1000, UTC)
    return {"id": event.get("id", place), "at": at} | payload | {"type": "record"}


def _from_call_record(call: dict[str, Any]) -> dict[str, Any]:
    """The same shape as the service gives a generation call."""
    usage, status = call.get("usage"), str(call.get("status"))
    facts = call | (usage if isinstance(usage, dict) else {}) | {"callStatus": status}
    own = {field: call[field] for field in ("id", "at", "run_id", "stand_in") if field in call}
    return own | {
        "purpose": GENERATION_CALL,
        # A call record states neither, and neither is kept.
        "version": "unknown",
        "mode": "SHADOW",
        "status": _CALL_STATUSES.get(status, status),
        "reason": call.get("reason"),
        "elapsed_ms": call["elapsedMillis"],
        "recommendation": {key: value for key, value in facts.items() if key != "usage" and value is not None},
    }


def _milliseconds(elapsed: Any) -> float:
    if isinstance(elapsed, str) and (match := _ISO_DURATION.fullmatch(elapsed)):
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        return round((hours * 3600 + minutes * 60 + seconds) * 1000, 6)
    if isinstance(elapsed, float) or (type(elapsed) is int and elapsed == 0):
        return round(elapsed * 1000.0, 6)
    if type(elapsed) is int:
        cause = f"Jackson writes {elapsed} for seconds and for milliseconds alike."
    else:
        cause = "This is no duration."
    remedy = 'Send decimal seconds (0.475), ISO 8601 ("PT0.475S") or `elapsed_ms`.'
    raise InputError(Problem(cause, remedy, field="elapsed"))


def _carried(recommendation: dict[str, Any], purpose: Any) -> dict[str, Any]:
    # Elsewhere "model" is the model that a router chose, not the one that judged.
    fields = {"model": recommendation.get("model")} if purpose == "task_supervision" else {}
    if _CARRIERS.isdisjoint(recommendation):
        return fields
    for field, (convert, keys) in _CARRIED.items():
        try:
            value = convert(next(str(recommendation[key]) for key in keys if key in recommendation))
        except (StopIteration, ValueError):
            continue
        if convert is str or 0 <= value <= (1 if convert is float else 10**9):
            fields[field] = value
    return fields
