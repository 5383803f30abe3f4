"""Who may do what: `requires` guards a page, `Bearer` an API route."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.http import require_POST
from ninja.errors import HttpError
from ninja.security import HttpBearer

from judgments.accounts.models import Role, Token, User

# A token without an owner acts under its own name with this prefix.
OWNERLESS = "token:"

View = Callable[..., HttpResponseBase]


def requires(role: Role) -> Callable[[View], View]:
    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not (isinstance(request.user, User) and request.user.may(role)):
                raise PermissionDenied(f"This needs the {role} role.")
            return view(request, *args, **kwargs)

        guarded.required_role = role  # type: ignore[attr-defined]
        return guarded

    return guard


def posted_by(role: Role) -> Callable[[View], View]:
    """As `requires`, for a view that takes only a POST."""
    return lambda view: require_POST(requires(role)(view))


class Bearer(HttpBearer):
    """Admits a token that covers any one of the roles."""

    def __init__(self, *roles: Role) -> None:
        super().__init__()
        self.roles = roles

    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = Token.find(token)
        if found and not any(Role(found.role).covers(role) for role in self.roles):
            raise HttpError(
                403, f"This needs the {' or '.join(self.roles)} role, and the token has {found.role}."
            )
        return found


REVIEWERS, EDITORS, ADMINS = Bearer(Role.REVIEWER), Bearer(Role.EDITOR), Bearer(Role.ADMIN)


def signed_in_person(request: HttpRequest) -> User:
    """For a view behind `requires`."""
    assert isinstance(request.user, User)
    return request.user


def sent_token(request: HttpRequest) -> Token | None:
    """The token that `Bearer` has admitted; None on a page."""
    return getattr(request, "auth", None)


def is_admin(request: HttpRequest) -> bool:
    """By its token's role, or on a page by its person's."""
    token = sent_token(request)
    return Role(token.role).covers(Role.ADMIN) if token else signed_in_person(request).is_admin


def actor(request: HttpRequest) -> str:
    """Who is acting, for the record. A person's tokens act as that person."""
    token = sent_token(request)
    if token is None:
        return request.user.get_username()
    return token.owner.username if token.owner else f"{OWNERLESS}{token.name}"
