"""The Team page."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from judgments.accounts import people
from judgments.accounts.access import posted_by, requires
from judgments.accounts.models import LINK_LIFETIME, PEOPLES_ROLES, Role, User
from judgments.accounts.sent_forms import shown_once
from judgments.accounts.welcome import invitation_url
from judgments.core.errors import InputError


@requires(Role.ADMIN)
@never_cache
def team(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request)
    try:
        person = people.invite(request.POST.get("name", ""), request.POST.get("role", ""))
    except InputError as error:
        return _page(request, problems=error.problems)
    return _page_with_link(request, person)


@posted_by(Role.ADMIN)
@never_cache
def new_link(request: HttpRequest, pk: int) -> HttpResponse:
    return _page_with_link(request, get_object_or_404(people.members(), pk=pk))


@posted_by(Role.ADMIN)
def change_role(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(people.members(), pk=pk)
    try:
        people.change_role(person, request.POST.get("role", ""))
    except InputError as error:
        return _page(request, problems=error.problems)
    messages.success(request, f"{person.username} now has the {person.role} role.")
    return redirect("home" if person == request.user and not person.is_admin else "team")


@posted_by(Role.ADMIN)
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(people.members(), pk=pk)
    try:
        people.remove(person)
    except InputError as error:
        return _page(request, problems=error.problems)
    messages.success(request, f"{person.username} is removed, and their tokens no longer work.")
    return redirect("team")


def _page_with_link(request: HttpRequest, person: User) -> HttpResponse:
    page = _page(request, invited=person, link=invitation_url(request, person), link_days=LINK_LIFETIME.days)
    return shown_once(page, afterwards=reverse("team"))


def _page(request: HttpRequest, **context: Any) -> HttpResponse:
    members = list(people.members())
    admin_count = sum(person.is_admin for person in members)
    context |= {"people": members, "admin_count": admin_count, "roles": PEOPLES_ROLES}
    return render(request, "accounts/team.html", context)
