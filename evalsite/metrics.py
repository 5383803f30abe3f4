"""/metrics, for Prometheus. It reads stored totals and standings, so a scrape is cheap."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from ninja.errors import HttpError

from benchmarks.runs.models import Run, State
from judgments.accounts.access import Bearer
from judgments.accounts.models import Role
from judgments.core.decisions import Mode
from judgments.notifications.addresses import failing_deliveries
from judgments.purposes.gate.assessment import TITLES
from judgments.purposes.models import Alert, Cohort, Purpose, Standing
from judgments.purposes.standings import catch_up, standings, watch_state
from judgments.purposes.watch.assessment import TONES

if TYPE_CHECKING:
    from prometheus_client import Metric


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    from prometheus_client import generate_latest

    try:
        if not Bearer(Role.VIEWER)(request):
            detail = {"detail": "Send a viewer's token as `Authorization: Bearer TOKEN`."}
            return JsonResponse(detail, status=401, headers={"WWW-Authenticate": "Bearer"})
    except HttpError as refusal:
        return JsonResponse({"detail": refusal.message}, status=refusal.status_code)
    catch_up()
    return HttpResponse(generate_latest(_Figures()), content_type="text/plain; version=0.0.4; charset=utf-8")


class _Figures:
    def collect(self) -> Iterator["Metric"]:
        yield from _of_purposes(list(standings().select_related("purpose").defer("glance")))
        yield from _of_records()
        runs = dict(Run.objects.order_by().values_list("state").annotate(Count("pk")))
        yield _gauge("runs", "Runs, by state.", ["state"], {(state,): runs.get(state, 0) for state in State})
        failing = failing_deliveries().count()
        yield _gauge("alert_addresses_failing", "Addresses whose latest delivery failed.", [], {(): failing})


def _of_purposes(rows: list[Standing]) -> Iterator["Metric"]:
    named = {row.purpose.name: row for row in rows}
    watched = {name: row for name, row in named.items() if row.watch_state}
    modes = {(name, mode.value): row.purpose.mode == mode for name, row in named.items() for mode in Mode}
    yield _gauge("purpose_mode", "1 for the mode that is served.", ["purpose", "mode"], modes)
    gates = {(name, state): row.gate_state == state for name, row in named.items() for state in TITLES}
    yield _gauge("gate_state", "1 for the state of the gate.", ["purpose", "state"], gates)
    watches = {(name, state): watch_state(row) == state for name, row in watched.items() for state in TONES}
    yield _gauge("watch_state", "1 for the state of the watch, under ENFORCE.", ["purpose", "state"], watches)
    unacknowledged = Alert.objects.filter(acknowledged_at=None).values_list("purpose").annotate(Count("pk"))
    counts = dict(unacknowledged)
    alerts = {(name,): counts.get(row.pk, 0) for name, row in named.items()}
    yield _gauge("open_alerts", "Alerts that nobody has acknowledged.", ["purpose"], alerts)
    times = {(name,): row.checked_at.timestamp() for name, row in named.items()}
    yield _gauge("purpose_checked_timestamp_seconds", "When it was last checked.", ["purpose"], times)


def _of_records() -> Iterator["Metric"]:
    from prometheus_client.core import CounterMetricFamily

    labels = ["purpose", "mode", "status"]
    records = CounterMetricFamily("evalsite_records", "Real decision records received.", labels=labels)
    real = Cohort.objects.filter(stand_in="", purpose__state=Purpose.State.IN_USE)
    for *values, count in real.values_list("purpose__name", "mode", "status").annotate(Sum("size")):
        records.add_metric(values, count)
    yield records
    dropped = CounterMetricFamily("evalsite_dropped_lines", "Lines that applications lost.", labels=["purpose"])
    for name, count in Purpose.objects.values_list("name", "dropped"):
        dropped.add_metric([name], count)
    yield dropped


def _gauge(name: str, text: str, labels: list[str], values: Mapping[Any, float]) -> "Metric":
    from prometheus_client.core import GaugeMetricFamily

    gauge = GaugeMetricFamily(f"evalsite_{name}", text, labels=labels)
    for key, value in values.items():
        gauge.add_metric(key, value)
    return gauge
