from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from judgments.accounts.access import actor, posted_by, requires
from judgments.accounts.buttons import button, refusal_as_notice
from judgments.accounts.models import Role
from judgments.labelling import screen
from judgments.purposes.lookup import draw_in, purpose_at, record_in
from judgments.purposes.models import Draw
from judgments.purposes.reviews import labelling, queue
from judgments.purposes.reviews.source import Reviews

PAGE_SIZE = 25
SHOWN = {"": "All", "mistakes": "Mistakes", "sample": "Drawn by the server", "hand-picked": "Hand-picked"}


@requires(Role.REVIEWER)
def review(request: HttpRequest, pk: int) -> HttpResponse:
    purpose = purpose_at(pk)
    if request.method == "POST":
        return screen.answer(request, Reviews(request, purpose))
    return render(request, "purposes/review.html", {"purpose": purpose})


@button(Role.REVIEWER, back_to="reviews")
def correct(request: HttpRequest, pk: int, item: int) -> None:
    draw = draw_in(purpose := purpose_at(pk), item)
    labelling.correct(
        purpose, draw, actor(request), request.POST.get("label", ""), request.POST.get("note", "")
    )
    waits = "The correction counts once a second reviewer gives the same label. It is first in their queue."
    messages.success(request, waits if draw.is_open else f"The label is now {draw.label}.")


@requires(Role.VIEWER)
def review_list(request: HttpRequest, pk: int) -> HttpResponse:
    purpose = purpose_at(pk)
    draws = (
        queue.reviewed(purpose, request.GET.get("show", ""))
        if purpose.reviewed_attempts
        else Draw.objects.none()
    )
    context = {
        "purpose": purpose,
        "page": Paginator(draws, PAGE_SIZE).get_page(request.GET.get("page")),
        "shown": SHOWN | ({"challenger": "The challenger's"} if purpose.challenger else {}),
        "corrections": queue.open_draws(purpose).filter(state=Draw.State.DISPUTED).count(),
    }
    return render(request, "purposes/reviews.html", context)


@posted_by(Role.REVIEWER)
def hand_pick(request: HttpRequest, pk: int, record_pk: int) -> HttpResponse:
    record = record_in(purpose := purpose_at(pk), record_pk)
    with refusal_as_notice(request):
        if queue.hand_pick(purpose, record, actor(request), request.POST.get("reason", "")).is_open:
            messages.success(request, "The record is first in the queue.")
            return redirect("review", pk)
        messages.info(request, "This record has been hand-picked and reviewed already.")
    return redirect(record)


@button(Role.ADMIN, back_to="reviews")
def lift_veto(request: HttpRequest, pk: int, item: int) -> None:
    draw = draw_in(purpose := purpose_at(pk), item)
    labelling.lift_veto(purpose, draw, actor(request), request.POST.get("reason", ""))
    messages.success(request, "The veto is lifted, and your reason is in the audit log.")


@button(Role.EDITOR, back_to="review")
def give_up_inputs(request: HttpRequest, pk: int) -> None:
    count = labelling.give_up_inputs(purpose_at(pk), actor(request))
    messages.success(request, f"{count:,} drawn records now count as “cannot tell”.")
