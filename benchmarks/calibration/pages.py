"""The threshold page and its parts. Every figure is worked out from stored answers: nothing calls a backend."""

from typing import TYPE_CHECKING

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import replace_url

from benchmarks.calibration.documents import Costs
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.accounts.access import actor, posted_by, requires
from judgments.accounts.buttons import button, refusal_on_page
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.core.thresholds import Thresholds
from judgments.labelling import screen
from judgments.policies.models import PolicyVersion

if TYPE_CHECKING:
    from benchmarks.calibration.layout import Setting

CASES_A_PAGE = 50


@requires(Role.VIEWER)
def threshold(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.layout import Setting, chosen_in
    from benchmarks.results.reading import read

    run = get_object_or_404(Run, pk=run_id)
    backend, selection = chosen_in(run, request.GET)
    context = {"run": run, "frames": read(run).frames, "backend": backend, "selection": selection}
    kept = ("error", "approvals", "blocks")
    context["typed_targets"] = {name: request.GET[name] for name in kept if request.GET.get(name)}
    with refusal_on_page(context):
        chosen = Setting.from_query(run, request.GET)
        context |= chosen.layout(is_attempt=chosen.has_own_limits)
    return render(request, "calibration/threshold.html", context)


@requires(Role.VIEWER)
def setting(request: HttpRequest, run_id: int) -> HttpResponse:
    layout = _setting(request, run_id).layout()
    address = f"{reverse('run-threshold', args=[run_id])}?{layout['setting_query']}"
    return replace_url(render(request, "calibration/setting.html", layout), address)


@requires(Role.VIEWER)
def held_out_figures(request: HttpRequest, run_id: int) -> HttpResponse:
    chosen = _setting(request, run_id)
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
    figures = reliability_of(subject, of_yes)
    context = {"run": run, "subject": subject, "query": subject.selection.as_query(backend=subject.backend)}
    return render(request, "calibration/reliability.html", context | {"figures": figures})


@requires(Role.VIEWER)
def classes(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.links import limits_query

    chosen = _setting(request, run_id)
    rows = chosen.class_rows()
    context = {
        "subject": chosen.subject,
        "limits_query": limits_query(chosen.limits),
        "rows": rows,
        "picked": sum(bool(row.figures.error_when_picked.n) for row in rows),
        "above_the_limit": sum(row.is_above_the_limit for row in rows),
    }
    return render(request, "calibration/classes.html", context)


@requires(Role.VIEWER)
def ways(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.ways import ways_forward

    chosen = _setting(request, run_id)
    return render(request, "calibration/ways.html", {"ways": ways_forward(chosen.subject, chosen.limits)})


@requires(Role.VIEWER)
def savings(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.calibrate import calibrate
    from benchmarks.calibration.forms import CostsForm
    from benchmarks.calibration.savings import savings_chart, savings_of

    chosen = _setting(request, run_id)
    subject, limits = chosen.subject, chosen.limits
    # Costs belong to the job, so they outlast a change of limits, backend or run.
    key = f"costs of {subject.run.definition.name}"
    form = CostsForm(subject, request.GET if "volume" in request.GET else request.session.get(key))
    context = {"run": subject.run, "form": form, "query": chosen.query_at(Thresholds())}
    if form.is_valid():
        request.session[key] = form.cleaned_data
        found = savings_of(subject, calibrate(subject, limits, is_attempt=False), Costs(**form.cleaned_data))
        context |= {"savings": found, "chart": savings_chart(subject, found)}
    return render(request, "calibration/savings.html", context)


@requires(Role.VIEWER)
def cases(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.lists import TITLES, counted_as, with_cases

    chosen = _setting(request, run_id)
    subject, show, name = chosen.subject, request.GET.get("show", "right"), request.GET.get("of", "")
    split = subject.splits.held_out if request.GET.get("on") == "held-out" else None
    rows = counted_as(subject, chosen.thresholds, split, show, name)
    page = Paginator(range(len(rows)), CASES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "run": subject.run,
        "subject": subject,
        "title": TITLES[show].format(name),
        "split": split or subject.splits.choosing,
        "setting": chosen.thresholds.in_words(no_at_low=subject.kind.no_at_low),
        "setting_query": chosen.query_at(chosen.thresholds),
        "report_query": subject.at(chosen.thresholds, split).as_query(),
        "page": page,
        "rows": with_cases(subject, rows.iloc[list(page.object_list)]),
    }
    return render(request, "calibration/cases.html", context)


@requires(Role.VIEWER)
def suspects(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.suspects import disputes_of, suspect_labels
    from benchmarks.results.reading import read

    run = get_object_or_404(Run, pk=run_id)
    frames, kind = read(run).frames, Selection.from_query(request.GET).kinds_in(run)[0]
    count = len(disputes_of(frames, kind.name).labels)
    page = Paginator(range(count), CASES_A_PAGE).get_page(request.GET.get("page"))
    found = suspect_labels(frames, kind.name, (page.number - 1) * CASES_A_PAGE, CASES_A_PAGE)
    return render(
        request, "calibration/suspects.html", {"run": run, "kind": kind, "page": page, "suspects": found}
    )


@requires(Role.REVIEWER)
def second_look(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.layout import chosen_in
    from benchmarks.calibration.relabelling import SecondLook

    run, checks_all = get_object_or_404(Run, pk=run_id), "all" in request.GET
    if request.method != "POST":
        return render(request, "calibration/second_look.html", {"run": run, "checks_all": checks_all})
    kind = chosen_in(run, request.GET)[1].kind
    return screen.answer(request, SecondLook(request, run, kind, checks_all=checks_all))


@button(Role.EDITOR, back_to="suspect-labels")
def score_again(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.relabelling import score_again

    run = get_object_or_404(Run, pk=run_id)
    rescored = score_again(run, actor(request))
    messages.success(request, f"The stored answers are now scored against {rescored.dataset}.")
    return redirect(rescored)


@requires(Role.VIEWER)
def run_of_policy(request: HttpRequest, policy_id: int) -> HttpResponse:
    """A policy outlives its run, whose number a restored copy may give out again."""
    policy = get_object_or_404(PolicyVersion, pk=policy_id)
    evidence = policy.grounds
    runs = Run.objects.filter(dataset__sha256=evidence.dataset_sha256, created_at__lte=policy.created_at)
    if not (run := runs.filter(pk=evidence.run or 0).first()):
        messages.info(request, "That run has been deleted. The policy keeps its own copy of the evidence.")
        return redirect(policy)
    from benchmarks.calibration.links import limits_query

    split = evidence.splits.choosing if evidence.splits else ""
    selection = Selection(evidence.scenario or "", split, policy.kind, policy.thresholds)
    limits = limits_query(evidence.targets) if evidence.targets else {}
    query = selection.as_query(backend=evidence.backend, fallback=policy.fallback, by_class=None, **limits)
    return redirect(f"{reverse('run-threshold', args=[run.pk])}?{query}")


@posted_by(Role.EDITOR)
def save(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.calibration.saving import save_policy

    chosen, name = _setting(request, run_id), request.POST.get("name", "")
    return redirect(
        save_policy(chosen.subject, chosen.limits, chosen.thresholds, name=name, created_by=actor(request))
    )


def _setting(request: HttpRequest, run_id: int) -> "Setting":
    from benchmarks.calibration.layout import Setting

    return Setting.from_query(get_object_or_404(Run, pk=run_id), request.GET)
