"""The one thing to do next for a purpose, and the button that leads there."""

from dataclasses import dataclass

from django.urls import reverse

from judgments.accounts.models import Role
from judgments.core.decisions import Status
from judgments.core.telemetry import NOT_ASKED
from judgments.purposes.gate.assessment import Gate
from judgments.purposes.models import Alert, Purpose
from judgments.purposes.totals import Figures
from judgments.purposes.watch.assessment import Watched

# By situation, which is mostly a blocker's code: the button, its page, what follows the page's address,
# and who may press it.
BUTTONS = {
    "no_traffic": ("Send records", "purpose", "#connect", Role.EDITOR),
    "more_traffic": ("See the traffic", "purpose", "#traffic", Role.VIEWER),
    "open": ("Sign off", "enforce", "", Role.ADMIN),
    "no_attempt": ("Set limits", "new-attempt", "", Role.EDITOR),
    "not_asked": ("Try a model", "challenger", "", Role.EDITOR),
    "challenger": ("See the challenger", "challenger", "", Role.VIEWER),
    "stale": ("Start a new sample", "new-attempt", "", Role.EDITOR),
    "weak_limits": ("Change the limits", "new-attempt", "", Role.EDITOR),
    "no_records": ("Check version and model", "new-attempt", "", Role.EDITOR),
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


def watch_step(purpose: Purpose, watch: Watched, alerts: list[Alert]) -> Step | None:
    """None where the gate's own step is next, as under an override that has yet to be signed off."""
    if alerts:
        first = alerts[0]
        if first.cause == Alert.Cause.MODEL and (remedy := first.remedy):
            return Step("Compare what now answers with what was signed, or change back.", *remedy, Role.EDITOR)
        text = "Look into the alert, and acknowledge it with a reason."
        return Step(text, "See the alert", first.get_absolute_url(), Role.VIEWER)
    if not purpose.is_signed_off:
        return None
    text = "Review recent traffic now." if watch.is_due else "Go on reviewing, so that a change is noticed."
    return Step(text, "Review", reverse("review", args=[purpose.pk]), Role.REVIEWER)


def _situation(purpose: Purpose, gate: Gate, traffic: Figures) -> tuple[str, str]:
    if not traffic.counts["records"]:
        return "no_traffic", "Send records from your application, or upload a file."
    if purpose.attempt is None and purpose.challenger_id:
        return "challenger", "A challenger is on trial, with a gate of its own."
    if purpose.attempt is None and traffic.reasons[Status.SKIPPED, NOT_ASKED] == traffic.counts["records"]:
        return "not_asked", "No model is asked yet. Name a challenger, to try one on these inputs."
    if gate.blockers:
        first = gate.blockers[0]
        waits_for_traffic = first.code == "reviews" and gate.needs_traffic
        return "more_traffic" if waits_for_traffic else first.code, first.next_step
    return "open", "Have an admin confirm the checklist and sign off."
