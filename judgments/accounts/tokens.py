"""Making and revoking API tokens. Anyone manages their own; an admin sees them all."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from judgments.accounts.access import posted_by, requires, signed_in_person
from judgments.accounts.models import Role, Token, User
from judgments.accounts.sent_forms import shown_once
from judgments.core.errors import InputError


def make_token(name: str, role: str, maker: User | None) -> str:
    """Returns the secret. An admin's ingest token is the application's, so it keeps working when they leave."""
    allowed = _roles_for(maker)
    if role not in allowed:
        raise InputError(f"Choose the token's role from {', '.join(allowed)}.")
    is_applications = role == Role.INGEST and maker is not None and maker.is_admin
    return Token.issue(name.strip(), Role(role), None if is_applications else maker)


def all_tokens() -> QuerySet[Token]:
    return Token.objects.select_related("owner").order_by("-pk")


@requires(Role.VIEWER)
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    person = signed_in_person(request)
    secret, problems = None, []
    if request.method == "POST":
        try:
            secret = make_token(request.POST.get("name", ""), request.POST.get("role", ""), person)
        except InputError as error:
            problems = error.problems
    context = {
        "tokens": _managed_by(person),
        "roles": [(role, role.label) for role in _roles_for(person)],
        "chosen_role": (request.POST or request.GET).get("role"),
        "secret": secret,
        "problems": problems,
    }
    page = render(request, "accounts/tokens.html", context)
    return shown_once(page, afterwards=request.path) if secret else page


@posted_by(Role.VIEWER)
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(_managed_by(signed_in_person(request)), pk=pk)
    token.delete()
    messages.success(request, f"The token “{token.name}” no longer works.")
    return redirect("tokens")


def _managed_by(person: User) -> QuerySet[Token]:
    return all_tokens() if person.is_admin else all_tokens().filter(owner=person)


def _roles_for(maker: User | None) -> list[Role]:
    return [role for role in Role if maker is None or maker.may(role)]
