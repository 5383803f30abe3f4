"""One-time links that sign a person in, so that they can set a password."""

from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.tokens import default_token_generator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from evalsite.accounts.access import requires
from evalsite.accounts.models import Role, User


def welcome_path(user: User) -> str:
    return reverse("welcome", args=[user.pk, default_token_generator.make_token(user)])


def first_admin_path() -> str | None:
    """A link for the first admin, until some admin has a password."""
    admins = User.objects.filter(role=Role.ADMIN, is_active=True).order_by("pk")
    if any(admin.has_usable_password() for admin in admins):
        return None
    return welcome_path(admins.first() or User.objects.create_user("admin", role=Role.ADMIN))


@login_not_required
def welcome(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or not default_token_generator.check_token(user, token):
        return render(request, "accounts/link_expired.html", status=410)
    # Signing in changes the time of the last sign-in, and with that the link stops working.
    login(request, user)
    return redirect("set-password")


@requires(Role.VIEWER)
def set_password(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    form = SetPasswordForm(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        return redirect("home")
    return render(request, "accounts/set_password.html", {"form": form})
