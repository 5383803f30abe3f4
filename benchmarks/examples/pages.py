from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from benchmarks.examples import sets
from judgments.accounts.access import requires
from judgments.accounts.models import Role


@requires(Role.EDITOR)
@require_POST
def load(request: HttpRequest, name: str) -> HttpResponse:
    if name not in sets.EXAMPLES:
        raise Http404
    return redirect(sets.load(name))
