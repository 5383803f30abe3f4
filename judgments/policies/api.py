from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router

from judgments.policies.models import PolicyVersion, SavedPolicy

router = Router(tags=["policies"])


@router.get("/policies")
def list_policies(request: HttpRequest) -> list[SavedPolicy]:
    """Newest first. A policy is made from a run: see `POST /runs/{run_id}/policies`."""
    return [policy.described() for policy in PolicyVersion.objects.order_by("-pk")]


@router.get("/policies/{int:policy_id}")
def get_policy(request: HttpRequest, policy_id: int) -> SavedPolicy:
    return get_object_or_404(PolicyVersion, pk=policy_id).described()
