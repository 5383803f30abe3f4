from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core.typed_text import whole_number
from judgments.purposes.gate.pool import cohorts_of
from judgments.purposes.lookup import purpose_at, record_in
from judgments.purposes.models import Outcome
from judgments.purposes.reviews.documents import sections
from judgments.purposes.totals import Figures
from judgments.purposes.traffic import records, summary
from judgments.purposes.traffic.baselines import against_today
from judgments.purposes.traffic.charts import CHARTS
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.timelines import timeline_of


def traffic_context(selection: Selection) -> dict[str, Any]:
    figures = Figures.of(selection.cohorts)
    counts = figures.counts
    return {
        "selection": selection,
        "figures": figures,
        "counts": counts,
        "against_today": against_today(selection, figures),
        "without_probability": counts["decided"] - min(sum(figures.scores.values()), counts["decided"]),
        "reasons": summary.undecided_reasons(figures),
        "outcomes": summary.recent_outcomes(selection),
        "scenarios": summary.by_scenario(selection),
        "versions": summary.by_cohort_field(selection, "version"),
        "models": summary.by_cohort_field(selection, "model"),
    }


@requires(Role.VIEWER)
def chart(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    if name not in CHARTS:
        raise Http404
    return JsonResponse(CHARTS[name](Selection.of(purpose_at(pk), request.GET)))


@requires(Role.VIEWER)
def record_list(request: HttpRequest, pk: int) -> HttpResponse:
    selection = Selection.of(purpose := purpose_at(pk), request.GET)
    page = whole_number(request.GET.get("page", "")) or 1
    found, has_more = records.listed(selection, request.GET, page)
    context = {
        "purpose": purpose,
        "selection": selection,
        "kinds": records.KINDS,
        "records": records.with_what_was_done(found),
    }
    return render(request, "purposes/records.html", context | {"page": page, "has_more": has_more})


@requires(Role.VIEWER)
def record_page(request: HttpRequest, pk: int, record_pk: int) -> HttpResponse:
    record = record_in(purpose := purpose_at(pk), record_pk)
    subjects = [Outcome.subject_of(task, purpose.name, record.key) for task in (record.run_id, None)]
    context = {
        "purpose": purpose,
        "record": record,
        "is_withheld": records.is_withheld(record),
        "sections": [] if record.input is None else sections(purpose.attempt, record.input_value),
        "extra": record.extra_value.items(),
        "receipts": records.receipts_of(record),
        "outcome": records.outcome_of(*subjects),
        "draws": record.draws.exclude(label="").select_related("attempt").prefetch_related("reviews"),
        "can_pick": purpose.attempt
        and record.input
        and record.cohort in cohorts_of(purpose.attempt, purpose.cohorts.all()),
    }
    return render(request, "purposes/record.html", context)


@requires(Role.VIEWER)
def timeline(request: HttpRequest) -> HttpResponse:
    times, steps, derived = timeline_of(request.GET.get("run", ""))
    return render(request, "purposes/timeline.html", {**times, "steps": steps, "derived": derived})
