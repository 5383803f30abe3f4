from dataclasses import dataclass
from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router, Schema

from judgments.accounts.access import ADMINS, EDITORS, actor, is_admin
from judgments.core.structures import filled_from
from judgments.purposes.lookup import purpose_named
from judgments.purposes.models import Alert
from judgments.purposes.watch.assessment import Watched, assess_watch
from judgments.purposes.watch.events import acknowledge
from judgments.purposes.watch.starting import WatchTerms, change_terms

router = Router()
MAX_LISTED = 1_000


class WatchChange(Schema):
    """What is left out stays as it was."""

    weekly_reviews: int | None = None
    # Whether a broken limit sends everything to the fallback.
    falls_back: bool | None = None

    def terms(self) -> WatchTerms:
        return WatchTerms(self.weekly_reviews, self.falls_back)


class Justification(Schema):
    reason: str


@dataclass(frozen=True)
class AlertDocument:
    id: int
    cause: str
    text: str
    started_at: datetime
    raised_at: datetime
    records: list[int]
    is_ongoing: bool
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    reason: str | None
    url: str


@router.put("/purposes/{name}/watch", auth=ADMINS)
def change_watch(request: HttpRequest, name: str, change: WatchChange) -> Watched | None:
    change_terms(purpose := purpose_named(name), actor(request), change.terms())
    return assess_watch(purpose)


@router.get("/purposes/{name}/alerts")
def list_alerts(request: HttpRequest, name: str) -> list[AlertDocument]:
    """The latest 1,000, newest first, acknowledged or not."""
    return [_document(alert) for alert in purpose_named(name).alerts.order_by("-pk")[:MAX_LISTED]]


@router.post("/purposes/{name}/alerts/{int:id}/acknowledge", auth=EDITORS)
def acknowledge_alert(request: HttpRequest, name: str, id: int, given: Justification) -> AlertDocument:
    """It takes an admin where this ends the fallback."""
    purpose = purpose_named(name)
    alert = get_object_or_404(purpose.alerts, pk=id)
    acknowledge(purpose, alert, actor(request), given.reason, is_admin=is_admin(request))
    return _document(alert)


def _document(alert: Alert) -> AlertDocument:
    acknowledgement = {"acknowledged_by": alert.acknowledged_by or None, "reason": alert.reason or None}
    return filled_from(alert, AlertDocument, url=alert.get_absolute_url(), **acknowledgement)
