"""The home page: how the purposes stand, what is running, and the next step."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import takewhile

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.models import Run, State
from benchmarks.runs.summary import listed_runs
from evalsite.steps import STEPS, Step
from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core.decisions import Mode
from judgments.notifications.addresses import failing_deliveries
from judgments.policies.models import PolicyVersion
from judgments.purposes.models import AuditEvent, Purpose, Standing
from judgments.purposes.standings import catch_up, is_overdue, out_of_date, standings, stored_glance

RUNS_SHOWN, PURPOSES_SHOWN, NAMES_SHOWN = 6, 12, 8
# A check that is later than this suggests that no worker is running.
WORKERS_DELAY = timedelta(minutes=1)
NOTHING_YET = "Nothing is ready to enforce yet. These five steps lead there."


@dataclass(frozen=True)
class Progress:
    """How far the team has come with a step."""

    step: Step
    is_done: bool
    button: str
    # Where an editor takes the step. Others are led to what it has produced.
    url: str


@requires(Role.VIEWER)
def home(request: HttpRequest) -> HttpResponse:
    catch_up()
    shown = list(standings().select_related("purpose__enforcement")[: PURPOSES_SHOWN + 1])
    real = [each.purpose for each in shown if not each.is_stand_in]
    steps, latest = _progress(real), list(listed_runs()[:RUNS_SHOWN])
    running = [run for run in listed_runs().filter(state=State.RUNNING)[:RUNS_SHOWN] if run not in latest]
    is_new = not any(each.is_done for each in steps[1:])
    context = {
        "summary": _summary(standings().filter(is_stand_in=False)) if real else NOTHING_YET,
        "steps": steps,
        "next_step": _next(steps),
        "glances": [(each.purpose, stored_glance(each)) for each in shown[:PURPOSES_SHOWN]],
        "has_more": len(shown) > PURPOSES_SHOWN,
        "unchecked": out_of_date(by=WORKERS_DELAY).count(),
        "failing_deliveries": failing_deliveries(),
        "runs": running + latest,
        "is_new": is_new,
        "example_run": Run.objects.filter(dataset__is_example=True).last() if is_new else None,
    }
    return render(request, "home.html", context)


def _summary(real: QuerySet[Standing]) -> str:
    groups = {
        "Broken": Q(watch_state="broken"),
        "Needs attention": Q(open_alerts__gt=0) & ~Q(watch_state="broken"),
        "Overdue": is_overdue(),
        "Ready to enforce": Q(watch_state="", gate_state="open"),
        "Enforced and holding": Q(watch_state="holding", open_alerts=0) & ~is_overdue(),
    }
    counts = real.aggregate(**{str(n): Count("pk", filter=group) for n, group in enumerate(groups.values())})
    sentences = []
    for (title, group), count in zip(groups.items(), counts.values(), strict=True):
        if count > NAMES_SHOWN:
            sentences.append(f"{title}: {count:,} purposes.")
        elif count:
            sentences.append(
                f"{title}: {', '.join(real.filter(group).values_list('purpose__name', flat=True))}."
            )
    return " ".join(sentences) or "No purpose is ready to enforce yet."


def _progress(purposes: list[Purpose]) -> list[Progress]:
    """Example data ticks nothing off, and an override is no sign-off."""
    cases, compare, choose, watch, sign = STEPS
    has_cases = DatasetVersion.objects.filter(is_example=False).exists()
    run = Run.objects.filter(dataset__is_example=False, state=State.COMPLETE).first()
    policy = PolicyVersion.objects.filter(is_stand_in=False).last()
    is_signed = Purpose.objects.filter(
        mode=Mode.ENFORCE, enforcement__action=AuditEvent.Action.SIGN_OFF
    ).exists()
    threshold = reverse("run-threshold", args=[run.pk]) if run else reverse("runs")
    new_purpose = reverse("purposes") + (f"?policy={policy.pk}" if policy else "")
    gate = purposes[0].get_absolute_url() if purposes else reverse("purposes")
    return [
        Progress(cases, has_cases, "Upload a file", reverse("new-dataset")),
        Progress(compare, bool(run), "Start a run", reverse("new-run")),
        Progress(choose, bool(policy), "Open the latest run", threshold),
        Progress(watch, bool(purposes), "Set up a purpose", new_purpose),
        Progress(sign, is_signed, "See the gate", gate),
    ]


def _next(steps: list[Progress]) -> Progress | None:
    """The one after the furthest that is done, since a team with traffic may skip the first three."""
    ahead = list(takewhile(lambda each: not each.is_done, reversed(steps)))
    return ahead[-1] if ahead else None
