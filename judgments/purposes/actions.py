"""What an application does on a decision, as labels that a review can be compared with."""

from typing import Any

from judgments.core.cases import as_text
from judgments.core.rule import ALLOW, DENY
from judgments.core.telemetry import WHOLE, Part

# By call, question or `WHOLE`: the label that is acted on. None where a person or the fallback takes over.
Actions = dict[str, str | None]
# What the application does without the model: one label for every action, or a label for each.
Baseline = str | dict[str, str] | None

MAX_LABEL_LENGTH = 200
RULINGS = (ALLOW, DENY)


def pending_calls(input: Any) -> list[str]:
    """The ids of the calls in a tool guard's input."""
    calls = input.get("calls") if isinstance(input, dict) else None
    if not isinstance(calls, list):
        return []
    return [as_label(call["id"]) for call in calls if isinstance(call, dict) and "id" in call]


def actions_in(parts: list[Part]) -> Actions:
    return {as_label(part.key): as_label(part.label) if part.state == "decided" else None for part in parts}


def baseline_for(baseline: Baseline, item: str) -> str | None:
    """Today's label for one action."""
    if isinstance(baseline, dict):
        # A lone call or question is kept as the whole decision.
        is_lone = item == WHOLE and len(baseline) == 1
        baseline = next(iter(baseline.values())) if is_lone else baseline.get(item)
    return None if baseline is None else as_label(baseline)


def agrees(actions: Actions, baseline: Baseline) -> bool | None:
    """Whether all that the model decided is what today's way does. None if there is nothing to compare."""
    pairs = [(label, baseline_for(baseline, item)) for item, label in actions.items()]
    same = [label == today for label, today in pairs if label is not None and today is not None]
    return all(same) if same else None


def as_label(value: Any) -> str:
    text = as_text(value).replace("\0", "\ufffd")[:MAX_LABEL_LENGTH]
    return text.lower() if text.lower() in RULINGS else text
