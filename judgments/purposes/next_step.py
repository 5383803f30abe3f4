"""The one thing to do next for a purpose, and the button that leads there."""

from dataclasses import dataclass

from django.urls import reverse

from judgments.accounts.models import Role
from judgments.purposes.gate.assessment import Gate
from judgments.purposes.models import Purpose
from judgments.purposes.totals import Figures

# By situation, which is mostly a blocker's code: the button, its page, what follows the page's address,
# and who may press it.
BUTTONS = {
    "no_traffic": ("Send records", "purpose", "#connect", Role.EDITOR),
    "more_traffic": ("See the traffic", "purpose", "#traffic", Role.VIEWER),
    "open": ("Sign off", "enforce", "", Role.ADMIN),
    "no_attempt": ("Set limits", "new-attempt", "", Role.EDITOR),
    "stale": ("New attempt", "new-attempt", "", Role.EDITOR),
    "weak_limits": ("New attempt", "new-attempt", "", Role.EDITOR),
    "no_records": ("Check the attempt", "new-attempt", "", Role.EDITOR),
    "practice": ("Review", "review", "", Role.REVIEWER),
    "reviews": ("Review", "review", "", Role.REVIEWER),
    "hand_picked": ("Review", "review", "", Role.REVIEWER),
    "missing_inputs": ("See which", "review", "", Role.REVIEWER),
    "latency": ("See the traffic", "purpose", "#traffic", Role.VIEWER),
    "failure_rate": ("See the errors", "records", "?show=errors", Role.VIEWER),
}
SEE_MISTAKES = ("See the mistakes", "reviews", "?show=mistakes", Role.VIEWER)


@dataclass(frozen=True)
class Step:
    text: str
    button: str
    url: str
    # The least role that can take it.
    role: Role


def next_step(purpose: Purpose, gate: Gate, traffic: Figures) -> Step:
    situation, text = _situation(purpose, gate, traffic)
    button, page, suffix, role = BUTTONS.get(situation, SEE_MISTAKES)
    return Step(text, button, reverse(page, args=[purpose.pk]) + suffix, role)


def _situation(purpose: Purpose, gate: Gate, traffic: Figures) -> tuple[str, str]:
    if not traffic.counts["records"]:
        return "no_traffic", "Send records from your application, or upload a file."
    if gate.blockers:
        first = gate.blockers[0]
        waits_for_traffic = first.code == "reviews" and gate.needs_traffic
        return "more_traffic" if waits_for_traffic else first.code, first.next_step
    if purpose.is_signed_off:
        return "reviews", "Go on reviewing, so that a change is noticed."
    return "open", "Have an admin confirm the checklist and sign off."
