"""Looking for what somebody must be told. An alert never changes the mode."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import urlencode

from django.utils import timezone

from judgments.core.decisions import Mode
from judgments.purposes.gate.assessment import Gate, expected_cohorts, vetoes
from judgments.purposes.gate.pool import Pool, latest_records, of_cohorts
from judgments.purposes.models import AuditEvent, Cohort, Purpose, ReceiptFinding, Record, Tally, Watch
from judgments.purposes.totals import Figures
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.summary import over_time
from judgments.purposes.watch.drift import drift, silence
from judgments.purposes.watch.events import MAX_RECORDS, Cause, Finding, note_what_goes_on, raise_alerts
from judgments.purposes.watch.service import broken_lately
from judgments.purposes.watch.starting import watch_of, watched_attempt, watched_cohorts

CONTRADICTIONS = {"denied_yet_executed": "Denied yet executed", "executed_twice": "Executed twice"}
CONTRADICTION_DAYS = 7
# Applications learn of a new mode at their next refresh.
TIME_TO_FOLLOW = timedelta(minutes=1)
# An application's bug may name a new model on every record.
MAX_OTHER_MODELS = 3
MODEL_MEMORY = timedelta(days=1)


def look_for_trouble(gate: Gate, selection: Selection, traffic: Figures) -> None:
    """Everything but the error limits, which `assess_watch` sees to."""
    purpose, findings = selection.purpose, list[Finding]()
    if watch := watch_of(purpose):
        findings += _under_enforce(purpose, watch, gate)
    if not selection.stand_in and any(traffic.counts[kind] for kind in CONTRADICTIONS):
        findings += _recent_contradictions(selection)
    raise_alerts(purpose, watch, findings)
    note_what_goes_on(purpose, watch, findings)


def _under_enforce(purpose: Purpose, watch: Watch, gate: Gate) -> Iterator[Finding]:
    real = [cohort for cohort in purpose.cohorts.all() if not cohort.stand_in]
    if attempt := watched_attempt(purpose):
        pool = Pool(attempt)
        yield from broken_lately(pool)
        yield from _other_models(purpose, pool, watch)
        for veto in vetoes(attempt):
            text = "A hand-picked record showed a mistake, which vetoes this version and model."
            yield Finding(Cause.VETO, str(veto.pk), text, records=[veto.record_id].copy)
    if purpose.is_overridden and gate.attempt == attempt:
        failing = {rate.name for rate in gate.rates if rate.state == "failing"}
        for blocker in (each for each in gate.blockers if each.code in failing):
            yield Finding(Cause.LIMIT, blocker.code, f"A limit is broken. {blocker.text}")
    yield from drift(watch, watched_cohorts(purpose))
    yield from silence(real)
    yield from _other_terms(purpose)
    if purpose.in_other_mode:
        for cohort, at in latest_records(real, 1):
            if cohort.mode != Mode.ENFORCE and at > watch.started_at + TIME_TO_FOLLOW:
                text = f"A record was made in {cohort.mode}, so that application is not enforcing."
                yield Finding(Cause.MODE, cohort.mode, text, at, partial(_latest, [cohort]))


def _other_models(purpose: Purpose, pool: Pool, watch: Watch) -> Iterator[Finding]:
    """Models other than the enforced one, even if they answered only for a moment between two checks."""
    others = [cohort for cohort in pool.all_cohorts if cohort.is_live and cohort not in pool.cohorts]
    expected = expected_cohorts(purpose, pool)
    since = max(watch.started_at + TIME_TO_FOLLOW, timezone.now() - MODEL_MEMORY)
    enforcing = [cohort for cohort in others if cohort.mode == Mode.ENFORCE and cohort not in expected]
    lately = [cohort for cohort in enforcing[-MAX_OTHER_MODELS:] if _last_made(cohort) > since]
    outsider = pool.recent_outsider(expected)
    if outsider and _last_made(outsider) > watch.started_at - MODEL_MEMORY:
        lately.append(outsider)
    # Until the handover ended, the earlier model's records were expected.
    handover = purpose.audit_log.filter(action=AuditEvent.Action.HANDOVER, at__gt=watch.started_at).last()
    for cohort in (each for each in lately if handover is None or _last_made(each) > handover.at):
        text = (
            f"The evidence is stale: records come from version {cohort}, and {pool.attempt.judged} is enforced."
        )
        yield Finding(
            Cause.MODEL,
            urlencode({"version": cohort.version, "model": cohort.model}),
            text,
            _first_hour(cohort, watch),
            partial(_latest, [cohort]),
        )


def _other_terms(purpose: Purpose) -> Iterator[Finding]:
    enforcement = purpose.enforcement
    assert enforcement is not None
    if enforcement.policy_id != purpose.policy_id:
        text = (
            f"The policy has changed to {purpose.policy or 'none'}. "
            "Applications get the earlier one until a sign-off or a rollback."
        )
        yield Finding(Cause.TERMS, f"policy {purpose.policy_id}", text)
    elif not enforcement.is_override and enforcement.attempt_id != purpose.attempt_id:
        yield Finding(Cause.TERMS, "attempt", "The sample under way is not the one that was signed off.")


def _recent_contradictions(selection: Selection) -> Iterator[Finding]:
    since = timezone.now() - timedelta(days=CONTRADICTION_DAYS)
    for day, figures in over_time(selection, Tally.By.DAY, since.date().isoformat()):
        start = datetime.fromisoformat(day).replace(tzinfo=UTC)
        for kind, title in CONTRADICTIONS.items():
            if count := figures.counts[kind]:
                found = ReceiptFinding.objects.filter(purpose=selection.purpose, kind=kind)
                of_day = found.filter(record__at__range=(start, start + timedelta(days=1)))
                records = of_day.values_list("record", flat=True)[:MAX_RECORDS]
                text = f"{title} on {day}, by the receipts: at least {count:,}."
                yield Finding(Cause.RECEIPTS, f"{kind} {day}", text, start, records.all)


def _last_made(cohort: Cohort) -> datetime:
    """Among the records that arrived last."""
    last = Record.objects.filter(cohort=cohort).order_by("-position").values_list("at", flat=True)[:MAX_RECORDS]
    return max(last, default=datetime.min.replace(tzinfo=UTC))


def _first_hour(cohort: Cohort, watch: Watch) -> datetime | None:
    hours = Tally.objects.filter(cohort=cohort, by=Tally.By.HOUR, value__gte=f"{watch.started_at:%Y-%m-%dT%H}")
    first = hours.order_by("value").values_list("value", flat=True).first()
    return datetime.fromisoformat(first).replace(tzinfo=UTC) if first else None


def _latest(cohorts: list[Cohort]) -> list[int]:
    latest = of_cohorts(Record.objects.all(), cohorts).order_by("-at")
    return list(latest.values_list("pk", flat=True)[:MAX_RECORDS])
