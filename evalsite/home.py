"""The home page: how the purposes stand, what is running, and the next step."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.models import Run, State
from benchmarks.runs.summary import listed_runs
from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core.decisions import Mode
from judgments.notifications.addresses import failing_deliveries
from judgments.policies.models import PolicyVersion
from judgments.purposes.models import Purpose, Standing
from judgments.purposes.standings import catch_up, is_overdue, out_of_date, standings, stored_glance

RUNS_SHOWN, PURPOSES_SHOWN, NAMES_SHOWN = 6, 12, 8
# A check that is later than this suggests that no worker is running.
WORKERS_DELAY = timedelta(minutes=1)
NOTHING_YET = "Nothing is ready to enforce yet. These five steps lead there."


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    button: str
    url: str
    is_done: bool


@requires(Role.VIEWER)
def home(request: HttpRequest) -> HttpResponse:
    catch_up()
    shown = list(standings().select_related("purpose__enforcement")[: PURPOSES_SHOWN + 1])
    real = [each.purpose for each in shown if not each.is_stand_in]
    steps, latest = _steps(real), list(listed_runs()[:RUNS_SHOWN])
    running = [run for run in listed_runs().filter(state=State.RUNNING)[:RUNS_SHOWN] if run not in latest]
    context = {
        "summary": _summary(standings().filter(is_stand_in=False)) if real else NOTHING_YET,
        "steps": steps,
        "next_step": next((step for step in steps if not step.is_done), None),
        "glances": [(each.purpose, stored_glance(each)) for each in shown[:PURPOSES_SHOWN]],
        "has_more": len(shown) > PURPOSES_SHOWN,
        "unchecked": out_of_date(by=WORKERS_DELAY).count(),
        "failing_deliveries": failing_deliveries(),
        "runs": running + latest,
        "example_run": None if steps[1].is_done else Run.objects.filter(dataset__is_example=True).last(),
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


def _steps(purposes: list[Purpose]) -> list[Step]:
    """Example data ticks nothing off."""
    run = Run.objects.filter(dataset__is_example=False, state=State.COMPLETE).first()
    policy = PolicyVersion.objects.filter(is_stand_in=False).last()
    return [
        Step(
            "Upload cases",
            "A CSV or JSONL file of inputs, each with the right answer.",
            "Upload a file",
            reverse("new-dataset"),
            DatasetVersion.objects.filter(is_example=False).exists() or bool(purposes),
        ),
        Step(
            "Compare backends",
            "Send the same cases to today's workflow and to each model.",
            "Start a run",
            reverse("new-run"),
            bool(run or purposes),
        ),
        Step(
            "Choose a threshold",
            "State the error you can accept, and save the setting as a policy.",
            "Open the latest run",
            reverse("run-threshold", args=[run.pk]) if run else reverse("runs"),
            bool(policy or purposes),
        ),
        Step(
            "Watch it in SHADOW",
            "Your application asks the model but acts as before. Review a sample.",
            "Set up a purpose",
            reverse("purposes") + (f"?policy={policy.pk}" if policy else ""),
            bool(purposes),
        ),
        Step(
            "Sign off",
            "Once the reviews open the gate, an admin switches to ENFORCE.",
            "See the gate",
            purposes[0].get_absolute_url() if purposes else reverse("purposes"),
            Purpose.objects.filter(mode=Mode.ENFORCE).exists(),
        ),
    ]
