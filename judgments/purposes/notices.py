from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest

from judgments.core.errors import InputError


@contextmanager
def refusal_as_notice(request: HttpRequest) -> Iterator[None]:
    """For a button that has no form to show an error in."""
    try:
        yield
    except InputError as error:
        for problem in error.problems:
            messages.error(request, f"{problem.cause} {problem.remedy}")
