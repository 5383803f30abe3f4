from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchmarks.run_labelling.eligibility import check_run, offered_backends
from benchmarks.run_labelling.models import Goal, Labelling
from benchmarks.runs.models import Run
from judgments.accounts.access import actor, requires
from judgments.accounts.buttons import button, refusal_on_page
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.labelling import screen


class GoalForm(forms.Form):
    backend = forms.CharField()
    error = forms.FloatField()

    def goal(self) -> Goal:
        if not self.is_valid() or not 0 < self.cleaned_data["error"] < 100:
            raise InputError("Choose a backend, and a highest error above 0 and below 100%.")
        return Goal(self.cleaned_data["backend"], round(self.cleaned_data["error"] / 100, 12))


@requires(Role.VIEWER)
def overview(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.run_labelling.session import Session
    from benchmarks.run_labelling.status import status_of

    run = get_object_or_404(Run, pk=run_id)
    context: dict[str, object] = {"run": run, "backends": offered_backends(run), "error": "5"}
    with refusal_on_page(context):
        check_run(run)
        if labelling := Labelling.objects.filter(run=run).first():
            context |= {"status": status_of(Session(labelling)), "error": f"{labelling.max_error * 100:.10g}"}
    return render(request, "run_labelling/overview.html", context)


@button(Role.EDITOR, back_to="run-labelling")
def start(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.run_labelling.session import Session

    run = get_object_or_404(Run, pk=run_id)
    Session.start(run, GoalForm(request.POST).goal())
    return redirect("label-run", run_id)


@requires(Role.REVIEWER)
def label(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.run_labelling.session import Session
    from benchmarks.run_labelling.source import ByScore

    labelling = get_object_or_404(Labelling.objects.select_related("run__dataset"), pk=run_id)
    if request.method != "POST":
        return render(request, "run_labelling/label.html", {"run": labelling.run})
    return screen.answer(request, ByScore(request, Session(labelling)))


@button(Role.EDITOR, back_to="run-labelling")
def save(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.run_labelling.saving import save_policy
    from benchmarks.run_labelling.session import Session

    labelling = get_object_or_404(Labelling, pk=run_id)
    if GoalForm(request.POST).goal() != Goal(labelling.backend, round(labelling.max_error, 12)):
        raise InputError("The backend or the limit was changed since you opened the page. Look again.")
    name = request.POST.get("name", "")
    return redirect(save_policy(Session(labelling), name=name, created_by=actor(request)))
