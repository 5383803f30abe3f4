from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.purposes.gate.assessment import assess_gate
from judgments.purposes.lookup import draw_in, purpose_at, record_in
from judgments.purposes.models import Draw, Purpose
from judgments.purposes.notices import refusal_as_notice
from judgments.purposes.reviews import labelling, queue
from judgments.purposes.reviews.documents import sections

PAGE_SIZE = 25
# The item on show, and the one after it.
LOADED_ITEMS = 2
GUARD_KEYS, OTHER_KEYS = "ad", "123456789abcdefghijklmopqrstvwxyz"
SHOWN = {"": "All", "mistakes": "Mistakes", "sample": "Drawn by the server", "hand-picked": "Hand-picked"}


@requires(Role.REVIEWER)
def review(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "purposes/review.html", {"purpose": purpose_at(pk)})


@require_POST
@requires(Role.REVIEWER)
def next_items(request: HttpRequest, pk: int) -> HttpResponse:
    return JsonResponse(_queue_parts(request, purpose_at(pk)))


@require_POST
@requires(Role.REVIEWER)
def label(request: HttpRequest, pk: int, item: int) -> HttpResponse:
    draw = draw_in(purpose := purpose_at(pk), item)
    context: dict[str, Any] = {"purpose": purpose, "draw": draw}
    try:
        labelling.submit(purpose, draw, actor(request), *_label_and_note(request))
    except InputError as error:
        context = {"problems": error.problems}
    revealed = render_to_string("purposes/review/revealed.html", context, request)
    return JsonResponse(_queue_parts(request, purpose) | {"revealed": revealed})


@require_POST
@requires(Role.REVIEWER)
def release(request: HttpRequest, pk: int) -> HttpResponse:
    queue.release(purpose_at(pk), actor(request))
    return HttpResponse(status=204)


@require_POST
@requires(Role.REVIEWER)
def correct(request: HttpRequest, pk: int, item: int) -> HttpResponse:
    draw = draw_in(purpose := purpose_at(pk), item)
    with refusal_as_notice(request):
        labelling.correct(purpose, draw, actor(request), *_label_and_note(request))
        waits = "The correction counts once a second reviewer gives the same label. It is first in their queue."
        messages.success(request, waits if draw.is_open else f"The label is now {draw.label}.")
    return redirect("review" if "reviewing" in request.POST else "reviews", pk)


@requires(Role.VIEWER)
def review_list(request: HttpRequest, pk: int) -> HttpResponse:
    purpose = purpose_at(pk)
    draws = queue.reviewed(purpose, request.GET.get("show", "")) if purpose.attempt else Draw.objects.none()
    context = {
        "purpose": purpose,
        "page": Paginator(draws, PAGE_SIZE).get_page(request.GET.get("page")),
        "shown": SHOWN,
        "corrections": queue.open_draws(purpose).filter(state=Draw.State.DISPUTED).count(),
    }
    return render(request, "purposes/reviews.html", context)


@require_POST
@requires(Role.REVIEWER)
def hand_pick(request: HttpRequest, pk: int, record_pk: int) -> HttpResponse:
    record = record_in(purpose := purpose_at(pk), record_pk)
    with refusal_as_notice(request):
        if queue.hand_pick(purpose, record, actor(request), request.POST.get("reason", "")).is_open:
            messages.success(request, "The record is first in the queue.")
            return redirect("review", pk)
        messages.info(request, "This record has been hand-picked and reviewed already.")
    return redirect(record)


@require_POST
@requires(Role.ADMIN)
def lift_veto(request: HttpRequest, pk: int, item: int) -> HttpResponse:
    draw = draw_in(purpose := purpose_at(pk), item)
    with refusal_as_notice(request):
        labelling.lift_veto(purpose, draw, actor(request), request.POST.get("reason", ""))
        messages.success(request, "The veto is lifted, and your reason is in the audit log.")
    return redirect("reviews", pk)


@require_POST
@requires(Role.EDITOR)
def give_up_inputs(request: HttpRequest, pk: int) -> HttpResponse:
    with refusal_as_notice(request):
        count = labelling.give_up_inputs(purpose_at(pk), actor(request))
        messages.success(request, f"{count:,} drawn records now count as “cannot tell”.")
    return redirect("review", pk)


def _label_and_note(request: HttpRequest) -> tuple[str, str]:
    return request.POST.get("label", ""), request.POST.get("note", "")


def _queue_parts(request: HttpRequest, purpose: Purpose) -> dict[str, Any]:
    draws = queue.claim(purpose, actor(request), LOADED_ITEMS)
    context = {
        "purpose": purpose,
        "gate": assess_gate(purpose),
        "without_input": queue.missing_input_ids(purpose),
    }
    return {
        "items": [{"id": draw.pk, "html": _item_html(purpose, draw)} for draw in draws],
        "progress": render_to_string("purposes/review/progress.html", context, request),
    }


def _item_html(purpose: Purpose, draw: Draw) -> str:
    """It is given neither the record nor the draw, so it cannot show what was recommended."""
    attempt = draw.attempt
    keys = GUARD_KEYS if attempt.is_guard else OTHER_KEYS
    context = {
        "purpose": purpose,
        "item": draw.pk,
        "about": draw.about,
        "is_guard": attempt.is_guard,
        "sections": sections(attempt, draw.record.input_value),
        "choices": [(label, keys[place : place + 1]) for place, label in enumerate(attempt.labels)],
    }
    return render_to_string("purposes/review/item.html", context)
