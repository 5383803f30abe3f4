from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from judgments.accounts.access import actor, posted_by, requires
from judgments.accounts.models import Role
from judgments.core.decisions import Mode
from judgments.core.errors import InputError
from judgments.core.sizes import MAX_NAME_CHARACTERS
from judgments.notifications.addresses import failing_deliveries
from judgments.policies.models import PolicyVersion
from judgments.purposes.creating import attach_policy, create_purpose
from judgments.purposes.gate.documents import gate_document
from judgments.purposes.lookup import purpose_at
from judgments.purposes.overview import overview_of, purposes
from judgments.purposes.standings import catch_up, glances_at
from judgments.purposes.traffic.pages import traffic_context
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.watch.starting import watched_attempt

PAGE_SIZE = 25


class PolicyForm(forms.Form):
    policy = forms.ModelChoiceField(
        PolicyVersion.objects.defer("evidence").order_by("name", "-number"),
        required=False,
        empty_label="None: the application brings its own",
    )

    def chosen(self) -> Any:
        if not self.is_valid():
            raise InputError("There is no such policy.")
        return self.cleaned_data["policy"]


class PurposeForm(PolicyForm):
    name = forms.CharField(
        max_length=MAX_NAME_CHARACTERS, help_text="What your application calls it, such as refund-guard."
    )
    field_order = ["name"]


@requires(Role.VIEWER)
def purpose_list(request: HttpRequest) -> HttpResponse:
    """With `?policy=ID` it offers to attach that policy. With `?ready` it lists those at the last step."""
    catch_up()
    listed = purposes()
    if "ready" in request.GET:
        listed = listed.filter(Q(mode=Mode.ENFORCE) | Q(standing__gate_state="open"))
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"page": page, "glances": glances_at(page), "offered": PolicyForm(request.GET).chosen()}
    return render(request, "purposes/ready.html" if "ready" in request.GET else "purposes/list.html", context)


@requires(Role.EDITOR)
def new_purpose(request: HttpRequest) -> HttpResponse:
    form = PurposeForm(request.POST or None, initial={"policy": request.GET.get("policy")})
    if form.is_valid():
        try:
            return redirect(create_purpose(form.cleaned_data["name"], form.chosen(), actor(request)))
        except InputError as error:
            form.add_error("name", error.problems[0].cause)
    return render(request, "purposes/new.html", {"form": form})


@requires(Role.VIEWER)
def purpose_page(request: HttpRequest, pk: int) -> HttpResponse:
    overview = overview_of(purpose := purpose_at(pk))
    context = {
        "purpose": purpose,
        "overview": overview,
        "evidence": gate_document(overview.gate),
        "policy_form": PolicyForm(initial={"policy": purpose.policy_id}),
        "failing_deliveries": failing_deliveries(),
    }
    if overview.watch:
        context |= {
            "watched_attempt": watched_attempt(purpose),
            "lasting_alerts": purpose.alerts.filter(is_ongoing=True).exclude(acknowledged_at=None),
            "is_anyone_told": bool(settings.ALERT_URLS),
        }
    return render(
        request, "purposes/purpose.html", context | traffic_context(Selection.of(purpose, request.GET))
    )


@posted_by(Role.EDITOR)
def set_policy(request: HttpRequest, pk: int) -> HttpResponse:
    attach_policy(purpose := purpose_at(pk), PolicyForm(request.POST).chosen(), actor(request))
    messages.success(request, f"The policy of {purpose} is now {purpose.policy or 'none'}.")
    return redirect(purpose)
