"""From a preview to a worker, and from its progress to what it stored."""

from datetime import datetime

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from benchmarks.datasets import pending_files
from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.uploading import HandedOver
from benchmarks.imports.choices import CaseChoices, Choices, Imported
from benchmarks.imports.models import Import
from benchmarks.imports.orders import place_order
from benchmarks.imports.tasks import dataset_of, outcome_of
from benchmarks.runs import control
from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core.errors import InputError, Problem
from judgments.core.files.rows import File


def hand_over(request: HttpRequest, files: list[File], choices: CaseChoices | Choices) -> HandedOver:
    preview_key = request.resolver_match.kwargs.get("key", "") if request.resolver_match else ""
    return HandedOver(place_order(files, choices, preview_key).get_absolute_url())


def late_refusal(preview_key: str) -> list[Problem]:
    job = Import.objects.filter(preview_key=preview_key).order_by("pk").last()
    return job.problems if job else []


@requires(Role.VIEWER)
def follow_import(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Import, pk=pk)
    is_poll = "HX-Request" in request.headers
    if not job.is_over:
        context = {"job": job, "progress": control.progress(job.run) if job.run else None}
        return render(request, "imports/progress.html" if is_poll else "imports/import.html", context)
    if is_poll:
        return HttpResponseClientRefresh()
    pending = pending_files.find(request, job.preview_key)
    try:
        if job.is_of_cases:
            onward = to_dataset(request, dataset_of(job), job.created_at)
        else:
            onward = to_run(request, outcome_of(job))
    except InputError as error:
        if pending and pending.path.is_file() and late_refusal(pending.key):
            return redirect("preview-dataset" if job.is_of_cases else "preview-results", pending.key)
        return render(request, "imports/import.html", {"job": job, "problems": error.problems})
    if pending:
        pending.mark_stored(request, onward.url)
    return onward


def to_dataset(request: HttpRequest, dataset: DatasetVersion, asked_at: datetime) -> HttpResponseRedirect:
    if dataset.created_at < asked_at:
        messages.info(request, f"These cases were stored already, as {dataset}.")
    return HttpResponseRedirect(dataset.get_absolute_url())


def to_run(request: HttpRequest, imported: Imported) -> HttpResponseRedirect:
    messages.info(request, " ".join([f"Imported as run {imported.run.pk}.", *imported.notes]))
    return HttpResponseRedirect(imported.run.get_absolute_url())
