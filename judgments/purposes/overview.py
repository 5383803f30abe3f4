"""How a purpose stands now: mode, gate, watch, alerts and the next step."""

from dataclasses import dataclass

from django.db.models import Case, QuerySet, When

from judgments.core.decisions import Mode
from judgments.purposes.alerts import look_for_trouble
from judgments.purposes.gate.assessment import Gate, assess_gate
from judgments.purposes.models import Alert, Purpose
from judgments.purposes.next_step import Step, next_step, watch_step
from judgments.purposes.totals import Figures
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.watch.assessment import Watched, assess_watch
from judgments.purposes.watch.events import open_alerts


@dataclass(frozen=True)
class Overview:
    purpose: Purpose
    gate: Gate
    # None outside ENFORCE.
    watch: Watched | None
    # Real traffic; or, with `stand_in` set, the stand-in records of a purpose that has nothing else.
    traffic: Figures
    stand_in: str
    open_alerts: list[Alert]
    next_step: Step

    @property
    def alerts(self) -> list[str]:
        """Before anything is enforced, stale evidence is told too. It needs no acknowledging."""
        stale = [] if self.watch else [each.text for each in self.gate.blockers if each.code == "stale"]
        return stale + [alert.text for alert in self.open_alerts]


def purposes() -> QuerySet[Purpose]:
    """Those that are enforced come first, then those with an attempt under way."""
    urgency = Case(When(mode=Mode.ENFORCE, then=0), When(attempt__isnull=False, then=1), default=2)
    loaded = Purpose.objects.select_related("attempt", "policy", "enforcement").prefetch_related("cohorts")
    return loaded.order_by(urgency, "name")


def overview_of(purpose: Purpose) -> Overview:
    """It raises the alerts that it finds, so nobody is shown trouble that is not also stored and told."""
    gate, selection = assess_gate(purpose), Selection.of(purpose)
    traffic = Figures.of(selection.cohorts)
    look_for_trouble(gate, selection, traffic)
    watch, alerts = assess_watch(purpose), list(open_alerts(purpose))
    step = (watch and watch_step(purpose, watch, alerts)) or next_step(purpose, gate, traffic)
    return Overview(purpose, gate, watch, traffic, selection.stand_in, alerts, step)
