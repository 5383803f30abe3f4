"""The pages that make a new run from a run's answers. Arrow is loaded with the first of them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.estimate import estimate
from benchmarks.runs.forms import AddBackendsForm
from benchmarks.runs.models import Run
from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.core.errors import InputError


@requires(Role.EDITOR)
def add_backends(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.runs import reuse

    run = get_object_or_404(Run, pk=run_id)
    form = AddBackendsForm(run, request.POST or None)
    context: dict[str, Any] = {"run": run, "form": form, "pending": _pending(run)}
    if form.is_valid():
        try:
            return redirect(reuse.add_backends(run, form.chosen(), created_by=actor(request)))
        except InputError as error:
            context["problems"] = error.problems
    return render(request, "runs/add_backends.html", context)


@require_POST
@requires(Role.EDITOR)
def estimate_added(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    form = AddBackendsForm(run, request.POST)
    context: dict[str, Any] = {}
    if form.is_valid():
        try:
            context["estimate"] = estimate(
                run.dataset, run.definition, form.chosen(), run.options, run.definitions[1:]
            )
        except InputError as error:
            context["problems"] = error.problems
    return render(request, "runs/estimate.html", context)


@requires(Role.EDITOR)
def rescore(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.runs import reuse

    run = get_object_or_404(Run, pk=run_id)
    newer = DatasetVersion.objects.filter(name=run.dataset.name, number__gt=run.dataset.number).order_by(
        "-number"
    )
    chosen = request.GET.get("dataset", "")
    dataset = get_object_or_404(newer, pk=chosen) if chosen.isdecimal() else newer.first()
    context: dict[str, Any] = {"run": run, "datasets": newer.defer("summary_json"), "dataset": dataset}
    if dataset and request.method == "POST":
        try:
            return redirect(reuse.rescore(run, dataset, created_by=actor(request), may_call=True))
        except InputError as error:
            context["problems"] = error.problems
    if dataset:
        asked = [backend.name for backend in run.backends.all() if backend.spec.can_be_asked]
        context |= {"reuse": reuse.Reuse(run, dataset), "asked": asked, "pending": _pending(run)}
    return render(request, "runs/rescore.html", context)


@require_POST
@requires(Role.EDITOR)
def start_over(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.runs import reuse

    run = get_object_or_404(Run, pk=run_id)
    try:
        return redirect(reuse.start_over(run, created_by=actor(request)))
    except InputError as error:
        return render(request, "runs/cannot_resume.html", {"run": run, "problems": error.problems})


def _pending(run: Run) -> int:
    return sum(backend.total - backend.done for backend in run.backends.all())
