"""One-time links that sign a person in, so that they can set a password."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from judgments.accounts import people
from judgments.accounts.access import requires, signed_in_person
from judgments.accounts.models import Role, SignInLink, User
from judgments.accounts.sign_in import remember_browser
from judgments.links import full_address, within_site

CAME_BY_LINK = "came_by_link"


def welcome_path(person: User) -> str:
    """For the terminal: opening it signs in."""
    # Among these routes alone, so that `serve` does not load every page and keep it in memory.
    return within_site(reverse("welcome", "judgments.accounts.urls", args=[SignInLink.issue(person)]))


def invitation_url(request: HttpRequest, person: User) -> str:
    """For passing on: it is used up only by setting a password, and not by a chat program that previews it."""
    return full_address(reverse("invitation", args=[SignInLink.issue(person)]), request)


def first_admin_path() -> str | None:
    """A link for the first admin, until some admin has a password."""
    if any(admin.has_usable_password() for admin in people.admins()):
        return None
    return welcome_path(people.first_admin())


@login_not_required
@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    link = SignInLink.find(secret)
    if link is None:
        return _expired(request)
    form = SetPasswordForm(link.user, request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/invitation.html", {"form": form})
    if not link.spend():
        return _expired(request)
    login(request, form.save())
    return remember_browser(_password_saved(request, link.user), link.user)


@login_not_required
@never_cache
@require_GET
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    link = SignInLink.find(secret)
    if link is None or not link.spend():
        return _expired(request)
    login(request, link.user)
    request.session[CAME_BY_LINK] = True
    return remember_browser(redirect("set-password"), link.user)


@requires(Role.VIEWER)
def set_password(request: HttpRequest) -> HttpResponse:
    person = signed_in_person(request)
    needs_old = person.has_usable_password() and not request.session.get(CAME_BY_LINK)
    form = (PasswordChangeForm if needs_old else SetPasswordForm)(person, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(CAME_BY_LINK, None)
        SignInLink.objects.filter(user=person).delete()
        return _password_saved(request, person)
    return render(request, "accounts/set_password.html", {"form": form})


def _password_saved(request: HttpRequest, person: User) -> HttpResponse:
    messages.success(request, f"Your password is saved. You sign in as {person.username}.")
    return redirect("home")


def _expired(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/link_expired.html", status=410)
