from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.policies.models import PolicyVersion

POLICIES_A_PAGE = 50


@requires(Role.VIEWER)
def policies(request: HttpRequest) -> HttpResponse:
    newest_first = PolicyVersion.objects.select_related("definition").order_by("-pk")
    page = Paginator(newest_first, POLICIES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "policies/list.html", {"page": page})


@requires(Role.VIEWER)
def policy(request: HttpRequest, policy_id: int) -> HttpResponse:
    found = get_object_or_404(PolicyVersion, pk=policy_id)
    return render(request, "policies/policy.html", {"policy": found, "evidence": found.grounds})
