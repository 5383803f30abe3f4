"""Views for buttons, and the ways in which a page shows that something was refused."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judgments.accounts.access import View, posted_by
from judgments.accounts.models import Role
from judgments.core.errors import InputError


def button(role: Role, back_to: str) -> Callable[[Callable[..., HttpResponse | None]], View]:
    """Takes only a POST. Done or refused, it leads to the page `back_to`, unless it answers itself.

    That page's address takes the first id of the button's own.
    """

    def as_view(act: Callable[..., HttpResponse | None]) -> View:
        def view(request: HttpRequest, **ids: object) -> HttpResponse:
            back = redirect(back_to, next(iter(ids.values())))
            with refusal_as_notice(request):
                return act(request, **ids) or back
            return back

        return posted_by(role)(view)

    return as_view


@contextmanager
def refusal_as_notice(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for problem in error.problems:
            messages.error(request, f"{problem.cause} {problem.remedy}")


@contextmanager
def refusal_on_page(context: dict[str, Any]) -> Iterator[None]:
    """Keeps it for `parts/problems.html`."""
    try:
        yield
    except InputError as error:
        context["problems"] = error.problems
