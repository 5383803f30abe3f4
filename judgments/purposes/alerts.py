"""What somebody must look at. An alert never changes the mode."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from judgments.core.decisions import Mode
from judgments.purposes.gate.assessment import Gate, broken_service_limits
from judgments.purposes.gate.pool import Pool, latest_records
from judgments.purposes.models import AuditEvent, Purpose, Tally
from judgments.purposes.totals import Figures, Totals
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.summary import over_time

# Fewer calls than this say too little about a day.
LEAST_CALLS_A_DAY = 100
CONTRADICTIONS = {"denied_yet_executed": "Denied yet executed", "executed_twice": "Executed twice"}
CONTRADICTION_DAYS = 7
# Applications learn of a new mode at their next refresh.
TIME_TO_FOLLOW = timedelta(minutes=1)


def alerts(gate: Gate, selection: Selection, traffic: Figures) -> Iterator[str]:
    yield from (blocker.text for blocker in gate.blockers if blocker.code == "stale")
    if selection.purpose.mode == Mode.ENFORCE:
        yield from _under_enforce(selection.purpose, gate)
    elif gate.state != "open":
        yield from _before_rollback(selection.purpose)
    if not selection.stand_in and any(traffic.counts[kind] for kind in CONTRADICTIONS):
        yield from _recent_contradictions(selection)


def _recent_contradictions(selection: Selection) -> Iterator[str]:
    since = timezone.now() - timedelta(days=CONTRADICTION_DAYS)
    days = over_time(selection, Tally.By.DAY, since.date().isoformat())
    for kind, text in CONTRADICTIONS.items():
        if count := sum(figures.counts[kind] for _, figures in days):
            yield f"{text} in the last {CONTRADICTION_DAYS} days, by the receipts: {count:,}."


def _before_rollback(purpose: Purpose) -> Iterator[str]:
    rollback = purpose.audit_log.filter(action=AuditEvent.Action.ROLLBACK).order_by("pk").last()
    if rollback and rollback.evidence:
        yield from (
            f"At the rollback on {rollback.at:%Y-%m-%d}: {text}" for text in rollback.evidence["alerts"]
        )


def _under_enforce(purpose: Purpose, gate: Gate) -> Iterator[str]:
    yield from (f"A limit is broken. {blocker.text}" for blocker in gate.blockers if blocker.is_failure)
    if (enforcement := purpose.enforcement) is None:
        return
    if purpose.in_other_mode:
        for cohort, at in latest_records([each for each in purpose.cohorts.all() if not each.stand_in], 1):
            if cohort.mode != Mode.ENFORCE and at > enforcement.at + TIME_TO_FOLLOW:
                yield f"The latest record was made in {cohort.mode}, so that application is not enforcing."
    if enforcement.policy_id != purpose.policy_id:
        yield "The policy has changed. Applications get the earlier one until you roll back to SHADOW."
    if not enforcement.is_override and enforcement.attempt_id != purpose.attempt_id:
        yield "The attempt under way is not the one that was signed off."
    elif purpose.is_signed_off and gate.is_blocked_by("reviews"):
        yield "The reviews since sign-off no longer show that the limits are met."
    if gate.attempt:
        yield from _of_latest_day(Pool(gate.attempt), gate)


def _of_latest_day(pool: Pool, gate: Gate) -> Iterator[str]:
    """Weeks of good traffic would hide a day of bad."""
    days = Tally.objects.filter(cohort__in=pool.cohorts, by=Tally.By.DAY)
    day = days.aggregate(latest=Max("value"))["latest"]
    by_id = {cohort.pk: cohort for cohort in pool.cohorts}
    figures = Figures((by_id[tally.cohort_id], Totals.of(tally)) for tally in days.filter(value=day or ""))
    if figures.counts["calls"] >= LEAST_CALLS_A_DAY:
        for blocker in broken_service_limits(pool.attempt, figures):
            if not gate.is_blocked_by(blocker.code):
                yield f"A limit was broken on {day}. {blocker.text}"
