"""How each purpose stands, for the home page and the list: mode, gate, alerts and the next step."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Case, Max, QuerySet, When
from django.urls import reverse
from django.utils import timezone

from evalsite.accounts.models import Role
from judgments.core.decisions import Mode
from judgments.purposes.gate.assessment import Gate, assess_gate, broken_service_limits
from judgments.purposes.gate.pool import pool
from judgments.purposes.models import Attempt, Cohort, Purpose, Tally
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.summary import over_time
from judgments.purposes.traffic.totals import Figures, Totals

# Fewer calls than this say too little about a day.
LEAST_CALLS_A_DAY = 100
CONTRADICTIONS = {"denied_yet_executed": "Denied yet executed", "executed_twice": "Executed twice"}
CONTRADICTION_DAYS = 7
# By blocker: the button, its page, what follows the page's address, and who may press it.
BUTTONS = {
    "open": ("Sign off", "enforce", "", Role.ADMIN),
    "no_attempt": ("Set limits", "new-attempt", "", Role.EDITOR),
    "stale": ("New attempt", "new-attempt", "", Role.EDITOR),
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


@dataclass(frozen=True)
class Overview:
    purpose: Purpose
    gate: Gate
    # Real traffic; or, with `stand_in` set, the stand-in records of a purpose that has nothing else.
    traffic: Figures
    stand_in: str
    alerts: list[str]
    next_step: Step


def purposes() -> QuerySet[Purpose]:
    """Those that are enforced come first, then those with an attempt under way."""
    urgency = Case(When(mode=Mode.ENFORCE, then=0), When(attempt__isnull=False, then=1), default=2)
    loaded = Purpose.objects.select_related("attempt", "policy", "enforcement").prefetch_related("cohorts")
    return loaded.order_by(urgency, "name")


def overviews(limit: int = 12) -> list[Overview]:
    """Every enforced purpose, so that no alert is missed, and others up to the limit."""
    limit = max(limit, Purpose.objects.filter(mode=Mode.ENFORCE).count())
    return [overview_of(purpose) for purpose in purposes()[:limit]]


def overview_of(purpose: Purpose) -> Overview:
    gate, selection = assess_gate(purpose), Selection.of(purpose)
    traffic = Figures.of(selection.cohorts)
    alerts = [blocker.text for blocker in gate.blockers if blocker.code == "stale"]
    if purpose.mode == Mode.ENFORCE:
        alerts += _alerts_under_enforce(purpose, gate)
    if not selection.stand_in and any(traffic.counts[kind] for kind in CONTRADICTIONS):
        alerts += _recent_contradictions(selection)
    return Overview(purpose, gate, traffic, selection.stand_in, alerts, _next_step(purpose, gate, traffic))


def _recent_contradictions(selection: Selection) -> Iterator[str]:
    since = timezone.now() - timedelta(days=CONTRADICTION_DAYS)
    days = over_time(selection, Tally.By.DAY, since.date().isoformat())
    for kind, text in CONTRADICTIONS.items():
        if count := sum(figures.counts[kind] for _, figures in days):
            yield f"{text} in the last {CONTRADICTION_DAYS} days, by the receipts: {count:,}."


def _alerts_under_enforce(purpose: Purpose, gate: Gate) -> Iterator[str]:
    yield from (f"A limit is broken. {blocker.text}" for blocker in gate.blockers if blocker.is_failure)
    if (enforcement := purpose.enforcement) is None:
        return
    if enforcement.policy_id != purpose.policy_id:
        yield "The policy has changed. Applications get the earlier one until you roll back to SHADOW."
    if not enforcement.is_override and enforcement.attempt_id != purpose.attempt_id:
        yield "The attempt under way is not the one that was signed off."
    elif not enforcement.is_override and gate.is_blocked_by("reviews"):
        yield "The reviews since sign-off no longer show that the limits are met."
    if gate.attempt:
        yield from _alerts_of_latest_day(gate.attempt, pool(gate.attempt, purpose.cohorts.all()), gate)


def _alerts_of_latest_day(attempt: Attempt, cohorts: list[Cohort], gate: Gate) -> Iterator[str]:
    """Months of good traffic would hide a day of bad."""
    days = Tally.objects.filter(cohort__in=cohorts, by=Tally.By.DAY)
    day = days.aggregate(latest=Max("value"))["latest"]
    by_id = {cohort.pk: cohort for cohort in cohorts}
    figures = Figures((by_id[tally.cohort_id], Totals.of(tally)) for tally in days.filter(value=day or ""))
    if figures.counts["calls"] >= LEAST_CALLS_A_DAY:
        for blocker in broken_service_limits(attempt, figures):
            if not gate.is_blocked_by(blocker.code):
                yield f"A limit was broken on {day}. {blocker.text}"


def _next_step(purpose: Purpose, gate: Gate, traffic: Figures) -> Step:
    if not traffic.counts["records"]:
        text = "Send records from your application, or upload a file."
        return Step(text, "Send records", f"{purpose.get_absolute_url()}#connect", Role.EDITOR)
    if gate.blockers:
        situation, text = gate.blockers[0].code, gate.blockers[0].next_step
    elif purpose.signed_off_attempt == purpose.attempt:
        situation, text = "reviews", "Go on reviewing, so that a change is noticed."
    else:
        situation, text = "open", "Have an admin confirm the checklist and sign off."
    button, page, suffix, role = BUTTONS.get(situation, SEE_MISTAKES)
    return Step(text, button, reverse(page, args=[purpose.pk]) + suffix, role)
