"""Adding and removing derived backends on the comparison page."""

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django_htmx.http import HttpResponseClientRefresh

from benchmarks.results.models import DerivedBackend
from benchmarks.results.recipe import Recipe, Seat, has_band, has_minimum
from benchmarks.results.selection import Selection, number_in
from benchmarks.runs.models import Run
from judgments.accounts.access import actor, posted_by, requires
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.core.requirements.panels import MAX_SEATS, RULE_TITLES


@requires(Role.EDITOR)
def add(request: HttpRequest, run_id: int) -> HttpResponse:
    """The form, which the comparison page loads when it is opened. The query holds that page's thresholds."""
    run = get_object_or_404(Run, pk=run_id)
    if request.method != "POST":
        return render(request, "panels/form.html", _form_context(run))
    try:
        thresholds = Selection.from_query(request.GET).thresholds
        recipe = Recipe(
            request.POST.get("rule", ""),
            _seats(request.POST),
            thresholds,
            on_error="abstain" if request.POST.get("leave_out_failures") else "propagate",
        )
        DerivedBackend.add(run, recipe, request.POST.get("name", "").strip(), actor(request))
    except InputError as error:
        return render(request, "parts/problems.html", {"problems": error.problems})
    return HttpResponseClientRefresh()


@posted_by(Role.EDITOR)
def remove(request: HttpRequest, run_id: int, pk: int) -> HttpResponse:
    get_object_or_404(DerivedBackend, run=run_id, pk=pk).delete()
    return HttpResponseClientRefresh()


def _form_context(run: Run) -> dict[str, object]:
    backends = sorted(run.backends.all(), key=lambda each: each.spec.is_baseline)
    kinds = run.definition.area.kinds
    return {
        "backends": backends,
        "seats": [backend.name if place < 2 else "" for place, backend in enumerate(backends[:MAX_SEATS])],
        "rules": RULE_TITLES.items(),
        "has_band": has_band(kinds),
        "has_minimum": has_minimum(kinds),
    }


def _seats(form: QueryDict) -> list[Seat]:
    return [
        Seat.of(backend, *(number_in(form, f"{name}-{place}") for name in ("low", "high", "minimum", "weight")))
        for place in range(MAX_SEATS)
        if (backend := form.get(f"backend-{place}"))
    ]
