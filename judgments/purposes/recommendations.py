"""What a recorded recommendation says, as labels that a review can be compared with."""

from typing import Any

from judgments.core.cases import as_text
from judgments.core.rule import ALLOW, DENY

Recommendation = str | dict[str, Any] | None

# The item of a decision that is about one thing only.
WHOLE = ""
MAX_LABEL_LENGTH = 200

_DENIED_CALLS = "deniedCalls"
_VERDICTS = {ALLOW: ALLOW, DENY: DENY}
_CONTENT_VERDICTS = {"PASS": ALLOW, "BLOCK": DENY}
# Where AgentScope's purposes keep their answer, among counts and token usage.
_ANSWER_KEYS = {
    "tool-selection": "tools",
    "model-routing": "model",
    "phase-routing": "route",
    "browser_action": "operation",
    "task_supervision": "advice",
    "trace_evaluation": "passed",
    "application-selection": "selected",
    "content": "outcome",
}


def answers(purpose: str, reason: str, recommendation: Recommendation, input: Any = None) -> dict[str, str]:
    """The label of each thing that was decided: a call, a question, or `WHOLE`."""
    if isinstance(recommendation, str):
        label = as_label(recommendation)
        return {WHOLE: label if label in _VERDICTS else _VERDICTS.get(reason.lower(), label)}
    if not recommendation:
        return {WHOLE: as_label(reason)}
    if _DENIED_CALLS in recommendation:
        # The allowed calls are not listed, so only the input can name them.
        denied = _split(recommendation[_DENIED_CALLS])
        allowed = pending_calls(input) if denied or as_label(reason) == ALLOW else []
        by_call = dict.fromkeys(allowed, ALLOW) | dict.fromkeys(denied, DENY)
        return by_call or {WHOLE: as_label(reason)}
    if (key := _ANSWER_KEYS.get(purpose)) in recommendation:
        label = as_label(recommendation[key])
        return {WHOLE: _CONTENT_VERDICTS.get(label, label) if purpose == "content" else label}
    labels = {item: as_label(label) for item, label in recommendation.items()}
    if (stated := _VERDICTS.get(reason.lower())) and not _VERDICTS.keys() >= set(labels.values()):
        # The map holds details, and the reason holds the verdict.
        return {WHOLE: stated}
    return labels


def verdict(labels: dict[str, str]) -> str:
    """A guard's word on a whole decision: it denies if it denies any part. Empty for other purposes."""
    given = labels.values()
    if DENY in given:
        return DENY
    return ALLOW if ALLOW in given else ""


def pending_calls(input: Any) -> list[str]:
    """The ids of the calls in a tool guard's input."""
    calls = input.get("calls") if isinstance(input, dict) else None
    if not isinstance(calls, list):
        return []
    return [as_text(call["id"]) for call in calls if isinstance(call, dict) and "id" in call]


def as_label(value: Any) -> str:
    text = as_text(value).replace("\0", "\ufffd")[:MAX_LABEL_LENGTH]
    return _VERDICTS.get(text.lower(), text)


def _split(joined: Any) -> list[str]:
    parts = joined if isinstance(joined, list) else as_text(joined or "").split(",")
    return [name for part in parts if (name := as_text(part).strip())]
