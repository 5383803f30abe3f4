"""What somebody must look at. An alert never changes the mode."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from judgments.core.decisions import Mode
from judgments.purposes.gate.assessment import Gate, broken_service_limits
from judgments.purposes.gate.pool import pool
from judgments.purposes.models import Attempt, Cohort, Purpose, Tally
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.summary import over_time
from judgments.purposes.traffic.totals import Figures, Totals

# Fewer calls than this say too little about a day.
LEAST_CALLS_A_DAY = 100
CONTRADICTIONS = {"denied_yet_executed": "Denied yet executed", "executed_twice": "Executed twice"}
CONTRADICTION_DAYS = 7


def alerts(gate: Gate, selection: Selection, traffic: Figures) -> Iterator[str]:
    yield from (blocker.text for blocker in gate.blockers if blocker.code == "stale")
    if selection.purpose.mode == Mode.ENFORCE:
        yield from _under_enforce(selection.purpose, gate)
    if not selection.stand_in and any(traffic.counts[kind] for kind in CONTRADICTIONS):
        yield from _recent_contradictions(selection)


def _recent_contradictions(selection: Selection) -> Iterator[str]:
    since = timezone.now() - timedelta(days=CONTRADICTION_DAYS)
    days = over_time(selection, Tally.By.DAY, since.date().isoformat())
    for kind, text in CONTRADICTIONS.items():
        if count := sum(figures.counts[kind] for _, figures in days):
            yield f"{text} in the last {CONTRADICTION_DAYS} days, by the receipts: {count:,}."


def _under_enforce(purpose: Purpose, gate: Gate) -> Iterator[str]:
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
        yield from _of_latest_day(gate.attempt, pool(gate.attempt, purpose.cohorts.all()), gate)


def _of_latest_day(attempt: Attempt, cohorts: list[Cohort], gate: Gate) -> Iterator[str]:
    """Months of good traffic would hide a day of bad."""
    days = Tally.objects.filter(cohort__in=cohorts, by=Tally.By.DAY)
    day = days.aggregate(latest=Max("value"))["latest"]
    by_id = {cohort.pk: cohort for cohort in cohorts}
    figures = Figures((by_id[tally.cohort_id], Totals.of(tally)) for tally in days.filter(value=day or ""))
    if figures.counts["calls"] >= LEAST_CALLS_A_DAY:
        for blocker in broken_service_limits(attempt, figures):
            if not gate.is_blocked_by(blocker.code):
                yield f"A limit was broken on {day}. {blocker.text}"
