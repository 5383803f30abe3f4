"""Alerts as stored events: raised once for each spell of trouble, and open until someone acknowledges them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Case, Max, Q, QuerySet, When
from django.utils import timezone

from judgments.core.typed_text import checked_text
from judgments.notifications.telling import tell
from judgments.purposes import audit
from judgments.purposes.conflicts import ConflictError
from judgments.purposes.models import Alert, Purpose, Watch

Cause = Alert.Cause
MAX_RECORDS = 20
# Begins the subject of an alert that the change detector raised.
REVIEWED = "reviewed:"


@dataclass(frozen=True)
class Finding:
    cause: Cause
    subject: str
    text: str
    # Now, if it is None.
    started_at: datetime | None = None
    # Called only if the finding is new.
    records: Callable[[], Iterable[int]] = list


def raise_alerts(purpose: Purpose, watch: Watch | None, findings: Collection[Finding]) -> None:
    """Only reads, unless a finding is new."""
    if not _unknown(purpose, watch, findings):
        return
    enforcement = purpose.enforcement_id
    with purpose.locked():
        is_restarted = watch and watch.restarts != Watch.objects.get(pk=watch.pk).restarts
        if is_restarted or purpose.enforcement_id != enforcement:
            # Somebody has acted meanwhile, so the findings may be out of date. The next check will tell.
            return
        for finding in _unknown(purpose, watch, findings):
            _raise(purpose, watch, finding)


def note_what_goes_on(purpose: Purpose, watch: Watch | None, findings: Collection[Finding]) -> None:
    """`findings` are all that hold now, apart from the change detector's."""
    found = {(each.cause, each.subject) for each in findings}
    for alert in _standing(purpose):
        is_ongoing = (alert.cause, alert.subject) in found and _is_of(watch, alert)
        if is_ongoing != alert.is_ongoing:
            Alert.objects.filter(pk=alert.pk).update(is_ongoing=is_ongoing)


def open_alerts(purpose: Purpose) -> QuerySet[Alert]:
    """The most pressing first."""
    urgency = Case(When(cause=Cause.LIMIT, then=0), When(cause=Cause.MODEL, then=1), default=2)
    return purpose.alerts.filter(acknowledged_at=None).order_by(urgency, "pk")


def halting_alerts(purpose: Purpose) -> QuerySet[Alert]:
    """While one of them is open, everything goes to the fallback."""
    of_watch = open_alerts(purpose).filter(watch__enforcement=purpose.enforcement_id, watch__falls_back=True)
    return of_watch.filter(cause=Cause.LIMIT)


def acknowledge(purpose: Purpose, alert: Alert, actor: str, reason: str, *, is_admin: bool) -> None:
    reason = checked_text(reason, "reason", is_required=True)
    with purpose.locked():
        alert.refresh_from_db()
        if not alert.is_open:
            raise ConflictError(f"{alert.acknowledged_by} has acknowledged this alert already.")
        if not is_admin and alert in halting_alerts(purpose):
            raise ConflictError("Acknowledging this alert ends the fallback, so it takes an admin.")
        alert.acknowledged_at, alert.acknowledged_by, alert.reason = timezone.now(), actor, reason
        alert.save()
        if (watch := alert.watch) and alert.subject.startswith(REVIEWED):
            labelled = watch.draws.exclude(label="")
            watch.restarts[alert.subject] = labelled.aggregate(last=Max("pk"))["last"] or 0
            watch.save(update_fields=["restarts"])
        audit.log(purpose, audit.Action.ACKNOWLEDGED, actor, f"{alert.text} Reason: {reason}")


def _standing(purpose: Purpose) -> QuerySet[Alert]:
    return purpose.alerts.filter(Q(acknowledged_at=None) | Q(is_ongoing=True))


def _is_of(watch: Watch | None, alert: Alert) -> bool:
    """Receipts are checked in every mode, so a change of mode does not make their alerts new."""
    return alert.cause == Cause.RECEIPTS or alert.watch_id == (watch and watch.pk)


def _unknown(purpose: Purpose, watch: Watch | None, findings: Collection[Finding]) -> list[Finding]:
    if not findings:
        return []
    known = {(alert.cause, alert.subject) for alert in _standing(purpose) if _is_of(watch, alert)}
    new = {(each.cause, each.subject): each for each in findings if (each.cause, each.subject) not in known}
    return list(new.values())


def _raise(purpose: Purpose, watch: Watch | None, finding: Finding) -> None:
    alert = purpose.alerts.create(
        watch=watch,
        cause=finding.cause,
        subject=finding.subject,
        text=finding.text,
        started_at=finding.started_at or timezone.now(),
        records=list(dict.fromkeys(finding.records()))[:MAX_RECORDS],
        is_ongoing=not finding.subject.startswith(REVIEWED),
    )
    text = alert.text
    if alert in halting_alerts(purpose):
        text += " Everything goes to the fallback until an admin acknowledges this."
    tell(f"alert:{alert.pk}", f"{purpose}: {finding.cause.label.lower()}", text, alert.get_absolute_url())
