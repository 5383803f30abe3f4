"""The actions of a record whose sender does not list its `parts`, guessed from its recommendation."""

from typing import Any, Self

from msgspec import Struct

from judgments.core.cases import as_text
from judgments.core.decisions import Status
from judgments.core.definitions import NONE, Definition
from judgments.core.rule import ALLOW, DENY, joint_ruling
from judgments.core.telemetry import WHOLE
from judgments.purposes.actions import RULINGS, Actions, as_label, pending_calls

Recommendation = str | dict[str, Any] | None

_DENIED_CALLS = "deniedCalls"
_CONTENT_RULINGS = {"PASS": ALLOW, "BLOCK": DENY}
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


class Guesser(Struct, frozen=True):
    """For one version of one purpose."""

    purpose: str
    questions: frozenset[str] = frozenset()
    hand_off: tuple[str, ...] = (NONE,)

    @classmethod
    def under(cls, purpose: str, definition: Definition) -> Self:
        return cls(purpose, frozenset(definition.questions), definition.hand_off_options)

    def actions(self, status: str, reason: str, recommendation: Recommendation, input: Any = None) -> Actions:
        calls = pending_calls(input)
        actions: Actions = dict.fromkeys(calls or [WHOLE])
        if status == Status.DECIDED:
            labels = self._labels(as_label(reason), recommendation, calls)
            decided: Actions = {key: None if label in self.hand_off else label for key, label in labels.items()}
            # A call that is not listed beside the others was left undecided.
            actions = decided if decided.keys().isdisjoint(calls) else actions | decided
        elif status == Status.INCONCLUSIVE and isinstance(recommendation, dict):
            # A guard that abstains on one call still acts on what it said about the others.
            actions |= {call: as_label(recommendation[call]) for call in calls if call in recommendation}
        return actions

    def _labels(self, reason: str, recommendation: Recommendation, calls: list[str]) -> dict[str, str]:
        if isinstance(recommendation, str):
            label = as_label(recommendation)
            return {WHOLE: reason if reason in RULINGS and label not in RULINGS else label}
        if not recommendation:
            return {WHOLE: reason}
        if _DENIED_CALLS in recommendation:
            # The allowed calls are not listed, so only the input can name them.
            denied = _split(recommendation[_DENIED_CALLS])
            allowed = calls if denied or reason == ALLOW else []
            return dict.fromkeys(allowed, ALLOW) | dict.fromkeys(denied, DENY) or {WHOLE: reason}
        if (key := _ANSWER_KEYS.get(self.purpose)) in recommendation:
            label = as_label(recommendation[key])
            return {WHOLE: _CONTENT_RULINGS.get(label, label) if self.purpose == "content" else label}
        labels = {as_label(key): as_label(label) for key, label in recommendation.items()}
        if not set(labels.values()) <= set(RULINGS):
            # The map may hold only details, with the ruling in the reason.
            return {WHOLE: reason} if reason in RULINGS else labels
        if labels.keys() <= self.questions:
            # Several questions about one action.
            return {WHOLE: joint_ruling(ALLOW if each == ALLOW else DENY for each in labels.values()) or DENY}
        return labels


def _split(joined: Any) -> list[str]:
    parts = joined if isinstance(joined, list) else as_text(joined or "").split(",")
    return [as_label(name) for part in parts if (name := as_text(part).strip())]
