"""Views for buttons, which have no form to show an error in."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from judgments.accounts.access import View, requires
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

        return require_POST(requires(role)(view))

    return as_view


@contextmanager
def refusal_as_notice(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for problem in error.problems:
            messages.error(request, f"{problem.cause} {problem.remedy}")
