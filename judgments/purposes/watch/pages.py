from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from judgments.accounts.access import actor, is_admin, posted_by, requires
from judgments.accounts.buttons import button, refusal_as_notice
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.core.typed_text import whole_number
from judgments.notifications.models import Delivery
from judgments.purposes.lookup import purpose_at
from judgments.purposes.models import Draw, Record
from judgments.purposes.watch import events, reviewed
from judgments.purposes.watch.starting import WatchTerms, change_terms

PAGE_SIZE = 25


def terms_in(form: QueryDict) -> WatchTerms:
    if "weekly_reviews" not in form:
        return WatchTerms()
    return WatchTerms(whole_number(form.get("weekly_reviews", "")) or 0, "falls_back" in form)


@requires(Role.VIEWER)
def alert_list(request: HttpRequest, pk: int) -> HttpResponse:
    purpose = purpose_at(pk)
    page = Paginator(purpose.alerts.order_by("-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "purposes/watch/alerts.html", {"purpose": purpose, "page": page})


@requires(Role.VIEWER)
def alert_page(request: HttpRequest, pk: int, alert_pk: int) -> HttpResponse:
    alert = get_object_or_404((purpose := purpose_at(pk)).alerts, pk=alert_pk)
    # That a record is among these could tell its reviewer what was recommended.
    records = Record.objects.filter(pk__in=alert.records, purpose=purpose).exclude(draws__state__in=Draw.OPEN)
    context = {
        "purpose": purpose,
        "alert": alert,
        "is_halting": alert in events.halting_alerts(purpose),
        "records": records.order_by("-at"),
        "deliveries": Delivery.objects.filter(message__key=f"alert:{alert.pk}").order_by("address_name"),
    }
    return render(request, "purposes/watch/alert.html", context)


@posted_by(Role.EDITOR)
def acknowledge(request: HttpRequest, pk: int, alert_pk: int) -> HttpResponse:
    alert = get_object_or_404((purpose := purpose_at(pk)).alerts, pk=alert_pk)
    reason = request.POST.get("reason", "")
    with refusal_as_notice(request):
        events.acknowledge(purpose, alert, actor(request), reason, is_admin=is_admin(request))
        messages.success(request, "The alert is acknowledged, and your reason is in the audit log.")
        return redirect(purpose)
    return redirect(alert)


@button(Role.ADMIN, back_to="purpose")
def change_watch(request: HttpRequest, pk: int) -> None:
    change_terms(purpose_at(pk), actor(request), terms_in(request.POST))
    messages.success(request, "The watch is changed.")


@requires(Role.VIEWER)
def promise(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    """What the quota that is being typed would catch."""
    attempt = get_object_or_404(purpose_at(pk).attempts, number=number)
    try:
        text = reviewed.promise(attempt, terms_in(request.GET).weekly_reviews or 1)
    except InputError as error:
        text = error.problems[0].cause
    return render(request, "purposes/watch/promise.html", {"promise": text})
