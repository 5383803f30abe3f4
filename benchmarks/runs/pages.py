"""The pages that list, launch and steer runs."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs import control, reuse
from benchmarks.runs.deleting import being_deleted, delete_run
from benchmarks.runs.estimate import estimate
from benchmarks.runs.forms import AddBackendsForm, LaunchForm
from benchmarks.runs.launch import launch
from benchmarks.runs.models import Run
from benchmarks.runs.planning import plan
from benchmarks.runs.summary import listed_runs
from judgments.accounts.access import actor, posted_by, requires
from judgments.accounts.buttons import button, refusal_on_page
from judgments.accounts.models import Role
from judgments.core.areas import BUILT_IN
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError
from judgments.definitions.models import DefinitionVersion

RUNS_A_PAGE = 50
DATASETS_OFFERED = 200


@requires(Role.VIEWER)
def runs(request: HttpRequest) -> HttpResponse:
    page = Paginator(listed_runs(), RUNS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "runs/list.html", {"page": page, "being_deleted": being_deleted()})


@requires(Role.EDITOR)
def new_run(request: HttpRequest) -> HttpResponse:
    datasets = DatasetVersion.objects.order_by("-pk")
    context: dict[str, Any] = {"datasets": datasets.defer("summary_json")[:DATASETS_OFFERED]}
    chosen = request.GET.get("dataset", "")
    definition = request.GET.get("definition", "")
    dataset = get_object_or_404(datasets, pk=chosen) if chosen.isdecimal() else _dataset_for(definition)
    if dataset is None:
        return render(request, "runs/new.html", context)
    form = LaunchForm(dataset, request.POST or None, request.GET)
    if form.is_valid():
        with refusal_on_page(context):
            return redirect(launch(plan(*form.chosen()), created_by=actor(request)))
    return render(request, "runs/new.html", context | {"dataset": dataset, "form": form})


def _dataset_for(definition: str) -> DatasetVersion | None:
    """The newest dataset that is known to fit the definition, if one is asked for."""
    datasets = DatasetVersion.objects.order_by("-pk")
    if definition in BUILT_IN:
        return datasets.filter(area=definition).first()
    if not definition.isdecimal():
        return datasets.first()
    version = get_object_or_404(DefinitionVersion, pk=definition)
    if (area := version.definition.area) in BUILT_IN:
        return datasets.filter(area=area).first()
    used = Run.objects.filter(definition__name=version.name).values("dataset")
    return datasets.filter(Q(pk__in=used) | Q(name=version.name), area=CUSTOM).first()


@requires(Role.EDITOR)
def add_backends(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    form = AddBackendsForm(run, request.POST or None)
    context: dict[str, Any] = {"run": run, "form": form, "pending": _pending(run)}
    if form.is_valid():
        with refusal_on_page(context):
            return redirect(reuse.add_backends(run, form.specs(), created_by=actor(request)))
    return render(request, "runs/add_backends.html", context)


@posted_by(Role.EDITOR)
def run_estimate(request: HttpRequest, dataset_id: int) -> HttpResponse:
    form = LaunchForm(get_object_or_404(DatasetVersion, pk=dataset_id), request.POST)
    return render(request, "runs/estimate.html", {"form": form, **_estimated(form)})


@posted_by(Role.EDITOR)
def estimate_added(request: HttpRequest, run_id: int) -> HttpResponse:
    form = AddBackendsForm(get_object_or_404(Run, pk=run_id), request.POST)
    return render(request, "runs/estimate.html", _estimated(form))


def _estimated(form: LaunchForm | AddBackendsForm) -> dict[str, object]:
    try:
        return {"estimate": estimate(*form.chosen())} if form.is_valid() else {}
    except InputError as error:
        return {"problems": error.problems}


@requires(Role.EDITOR)
def rescore(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    newer, chosen = run.dataset.newer_versions(), request.GET.get("dataset", "")
    dataset = get_object_or_404(newer, pk=chosen) if chosen.isdecimal() else newer.first()
    context: dict[str, Any] = {"run": run, "datasets": newer.defer("summary_json"), "dataset": dataset}
    if dataset and request.method == "POST":
        with refusal_on_page(context):
            return redirect(reuse.rescore(run, dataset, created_by=actor(request), may_call=True))
    if dataset:
        asked = [backend.name for backend in run.backends.all() if backend.spec.can_be_asked]
        context |= {"reuse": reuse.Reuse(run, dataset), "asked": asked, "pending": _pending(run)}
    return render(request, "runs/rescore.html", context)


def _pending(run: Run) -> int:
    return sum(backend.total - backend.done for backend in run.backends.all())


@requires(Role.VIEWER)
def run_progress(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if not run.is_active:
        return HttpResponseClientRefresh()
    return render(
        request, "runs/progress.html", {"run": run, "progress": control.progress(run), "is_update": True}
    )


@button(Role.EDITOR, back_to="run")
def cancel(request: HttpRequest, run_id: int) -> None:
    control.cancel(get_object_or_404(Run, pk=run_id))


@posted_by(Role.EDITOR)
def resume(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    try:
        control.resume(run)
    except InputError as error:
        context = {"run": run, "problems": error.problems, "can_start_over": run.can_resume}
        return render(request, "runs/cannot_resume.html", context)
    return redirect(run)


@posted_by(Role.EDITOR)
def start_over(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    try:
        return redirect(reuse.start_over(run, created_by=actor(request)))
    except InputError as error:
        return render(request, "runs/cannot_resume.html", {"run": run, "problems": error.problems})


@requires(Role.EDITOR)
def delete(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if request.method != "POST":
        return render(request, "runs/delete.html", {"run": run, "progress": control.progress(run)})
    delete_run(run)
    messages.success(request, f"Run {run_id} is deleted.")
    return redirect("runs")
