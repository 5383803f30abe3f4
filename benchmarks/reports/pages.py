"""The pages of a run's results. pandas is loaded with the first of them, not at start-up."""

from django.core.paginator import Paginator
from django.db.models import Case, When
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from msgspec.structs import asdict

from benchmarks.reports.case_filter import LINKED, VIEWS, CaseFilter
from benchmarks.reports.documents import Pair
from benchmarks.results.selection import Selection
from benchmarks.runs.control import progress
from benchmarks.runs.models import Run
from benchmarks.runs.summary import listed_runs
from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core.charts import colour

CASES_A_PAGE = 50
RUNS_OFFERED = 100


@requires(Role.VIEWER)
def comparison(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(listed_runs(), pk=run_id)
    context = {"run": run, "progress": progress(run)}
    if run.is_active and "so_far" not in request.GET:
        return render(request, "runs/running.html", context)
    from benchmarks.reports.layout import report_layout

    same_name_first = Case(When(dataset__name=run.dataset.name, then=0), default=1)
    others = listed_runs().exclude(pk=run.pk).order_by(same_name_first, "-pk")[:RUNS_OFFERED]
    layout = report_layout(run, Selection.from_query(request.GET))
    return render(request, "reports/comparison.html", context | layout | {"other_runs": others})


@requires(Role.VIEWER)
def breakdown(request: HttpRequest, run_id: int, name: str) -> HttpResponse:
    from benchmarks.reports.layout import report_layout

    if name not in ("questions", "scenarios"):
        raise Http404
    layout = report_layout(get_object_or_404(Run, pk=run_id), Selection.from_query(request.GET))
    return render(request, f"reports/by_{name}.html", layout)


@requires(Role.VIEWER)
def chart(request: HttpRequest, run_id: int, name: str) -> HttpResponse:
    from benchmarks.reports import charts
    from benchmarks.results.reading import read

    if name not in charts.CHARTS:
        raise Http404
    readout = read(get_object_or_404(Run, pk=run_id), Selection.from_query(request.GET))
    return JsonResponse(charts.chart(readout, name))


@requires(Role.VIEWER)
def mix_ups(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.reports.confusion import MAX_LABELS, READABLE_LABELS, confusion
    from benchmarks.results.reading import read

    readout = read(get_object_or_404(Run, pk=run_id), Selection.from_query(request.GET))
    frames, selection = readout.frames, readout.selection
    backend = request.GET.get("backend") or frames.default_backend
    shows_all = request.GET.get("labels") == "all"
    context = {
        "run": frames.run,
        "names": list(frames.by_backend),
        "backend": backend,
        "query": selection.as_query(),
        "shows_all": shows_all,
        "readable_labels": READABLE_LABELS,
        "confusion": confusion(readout, backend, MAX_LABELS if shows_all else READABLE_LABELS, True),
    }
    return render(request, "reports/confusion.html", context)


@requires(Role.VIEWER)
def cases(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.reports.case_lists import matching, rows_with_cases
    from benchmarks.reports.list_titles import title_of
    from benchmarks.results.reading import read

    run, selection = get_object_or_404(Run, pk=run_id), Selection.from_query(request.GET)
    readout = read(run, selection)
    wanted = CaseFilter.model_validate(request.GET.dict())
    items, rows = matching(readout, wanted)
    page = Paginator(rows, CASES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "run": run,
        "area": run.definition.area,
        "frames": readout.frames,
        "selection": selection,
        "query": selection.as_query(),
        "wanted": wanted,
        "backend": wanted.backend or readout.frames.default_backend,
        "narrowed_by": {name: value for name in LINKED if (value := getattr(wanted, name))},
        "views": VIEWS,
        "lead": title_of(readout, wanted, items, rows),
        "page": page,
        "rows": rows_with_cases(run, items.iloc[page.object_list]),
    }
    return render(request, "reports/cases.html", context)


@requires(Role.VIEWER)
def case(request: HttpRequest, run_id: int, position: int) -> HttpResponse:
    from benchmarks.reports.one_case import case_in_run

    run, selection = get_object_or_404(Run, pk=run_id), Selection.from_query(request.GET)
    found = case_in_run(run, position, selection)
    backends = [asdict(each) | {"colour": colour(series)} for series, each in enumerate(found.backends)]
    sections = [] if found.case.input is None else run.definition.area.sections(found.case.input)
    context = {"run": run, "case": found.case, "backends": backends, "sections": sections}
    return render(request, "reports/case.html", context)


@requires(Role.VIEWER)
def versus(request: HttpRequest, run_id: int) -> HttpResponse:
    from benchmarks.reports.between_runs import compare_runs
    from benchmarks.reports.findings import left_out_of
    from benchmarks.reports.layout import pair_rows
    from benchmarks.results.loading import frames_of

    run, other = get_object_or_404(Run, pk=run_id), Run.numbered(request.GET.get("run", ""))
    selection = Selection.from_query(request.GET)
    chosen = {name: request.GET.get(name, "") for name in ("backend", "versus")}
    compared = compare_runs(run, other, selection, **chosen)
    sides = {(pair.a, pair.b): pair for pair in compared.pairs}

    def changed_cases(pair: Pair) -> str:
        names = sides[pair.a, pair.b]
        filters = {"backend": names.backend, "versus": names.versus, "versus_run": other.pk}
        return selection.cases_url(run, **filters, scenario=pair.scenario or selection.scenario)

    tables = {
        name: pair_rows(getattr(compared, name), changed_cases) for name in ("pairs", "pairs_by_scenario")
    }
    context = {
        "run": run,
        "other": other,
        "chosen": chosen,
        "their_backends": list(frames_of(other).by_backend),
        "left_out": left_out_of(compared),
        "frames": frames_of(run),
        "selection": selection,
    }
    return render(request, "reports/versus.html", context | tables)
