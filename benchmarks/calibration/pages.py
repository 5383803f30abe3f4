"""The threshold page and its parts. Every figure is worked out from stored answers: nothing calls a backend."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import replace_url

from benchmarks.runs.models import Run
from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.core.errors import InputError


@requires(Role.VIEWER)
def threshold(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.layout import Setting, chosen_in
    from benchmarks.results.reading import read

    run = get_object_or_404(Run, pk=run_id)
    backend, selection = chosen_in(run, request.GET)
    context = {"run": run, "frames": read(run).frames, "backend": backend, "selection": selection}
    # Another question may be no guard, and then has only an error to limit.
    kept = ("error",) if len(run.definition.area.kinds) > 1 else ("error", "approvals", "blocks")
    context["typed_targets"] = {name: request.GET[name] for name in kept if request.GET.get(name)}
    try:
        chosen = Setting.from_query(run, request.GET)
        context |= chosen.layout(is_attempt=chosen.has_own_limits)
    except InputError as error:
        context["problems"] = error.problems
    return render(request, "calibration/threshold.html", context)


@requires(Role.VIEWER)
def setting(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.layout import Setting

    layout = Setting.from_query(get_object_or_404(Run, pk=run_id), request.GET).layout()
    address = f"{reverse('run-threshold', args=[run_id])}?{layout['setting_query']}"
    return replace_url(render(request, "calibration/setting.html", layout), address)


@requires(Role.VIEWER)
def held_out_figures(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.layout import Setting

    chosen = Setting.from_query(get_object_or_404(Run, pk=run_id), request.GET)
    if chosen.subject.splits.held_out is None:
        raise InputError("This run has no held-out split.")
    return render(request, "calibration/confirmed.html", chosen.layout(confirm=True, is_attempt=True))


@requires(Role.VIEWER)
def reliability(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.layout import chosen_in
    from benchmarks.calibration.reliability import reliability_of
    from benchmarks.calibration.subject import Subject

    run = get_object_or_404(Run, pk=run_id)
    subject = Subject.of(run, *chosen_in(run, request.GET))
    of_yes = not subject.has_minimum and request.GET.get("of") != "answer"
    figures = reliability_of(subject.frames, subject, of_yes)
    context = {"run": run, "subject": subject, "query": subject.selection.as_query(backend=subject.backend)}
    return render(request, "calibration/reliability.html", context | {"figures": figures})


@require_POST
@requires(Role.EDITOR)
def save(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.layout import Setting
    from benchmarks.calibration.saving import save_policy

    chosen, name = (
        Setting.from_query(get_object_or_404(Run, pk=run_id), request.GET),
        request.POST.get("name", ""),
    )
    return redirect(
        save_policy(chosen.subject, chosen.limits, chosen.thresholds, name=name, created_by=actor(request))
    )
