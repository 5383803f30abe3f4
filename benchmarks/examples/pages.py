from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from benchmarks.examples import sets
from judgments.accounts.access import posted_by
from judgments.accounts.models import Role


@posted_by(Role.EDITOR)
def load(request: HttpRequest, name: str) -> HttpResponse:
    if name not in sets.EXAMPLES:
        raise Http404
    return redirect(sets.load(name))
