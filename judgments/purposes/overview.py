"""How each purpose stands, for the home page and the list: mode, gate, alerts and the next step."""

from dataclasses import dataclass

from django.db.models import Case, QuerySet, When

from judgments.core.decisions import Mode
from judgments.purposes.alerts import alerts
from judgments.purposes.gate.assessment import Gate, assess_gate
from judgments.purposes.models import Purpose
from judgments.purposes.next_step import Step, next_step
from judgments.purposes.totals import Figures
from judgments.purposes.traffic.selection import Selection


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
    found = list(alerts(gate, selection, traffic))
    return Overview(purpose, gate, traffic, selection.stand_in, found, next_step(purpose, gate, traffic))
