"""The home page: which purposes are ready to enforce, what is running, and the next step."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.models import Run, State
from benchmarks.runs.summary import listed_runs
from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core.decisions import Mode
from judgments.policies.models import PolicyVersion
from judgments.purposes.overview import Overview, overviews

RUNS_SHOWN = 6


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    button: str
    url: str
    is_done: bool


@requires(Role.VIEWER)
def home(request: HttpRequest) -> HttpResponse:
    purposes = overviews()
    real = [each for each in purposes if not each.stand_in]
    steps, latest = _steps(real), list(listed_runs()[:RUNS_SHOWN])
    running = [run for run in listed_runs().filter(state=State.RUNNING)[:RUNS_SHOWN] if run not in latest]
    context = {
        "summary": _summary(real),
        "steps": steps,
        "next_step": next((step for step in steps if not step.is_done), None),
        "overviews": purposes,
        "runs": running + latest,
        "example_run": None if steps[1].is_done else Run.objects.filter(dataset__is_example=True).last(),
    }
    return render(request, "home.html", context)


def _summary(purposes: list[Overview]) -> str:
    if not purposes:
        return "Nothing is ready to enforce yet. These five steps lead there."
    enforced = [each.purpose.name for each in purposes if each.purpose.mode == Mode.ENFORCE]
    ready = [
        each.purpose.name
        for each in purposes
        if each.gate.state == "open" and each.purpose.name not in enforced
    ]
    alarmed = [each.purpose.name for each in purposes if each.alerts]
    lists = {"Needs attention": alarmed, "Ready to enforce": ready, "Enforced": enforced}
    sentences = [f"{title}: {', '.join(names)}." for title, names in lists.items() if names]
    return " ".join(sentences) or "No purpose is ready to enforce yet."


def _steps(purposes: list[Overview]) -> list[Step]:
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
            purposes[0].purpose.get_absolute_url() if purposes else reverse("purposes"),
            any(each.purpose.mode == Mode.ENFORCE for each in purposes),
        ),
    ]
