from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Router

from judgments.accounts.access import Bearer
from judgments.accounts.models import Role
from judgments.core.backends.trained import is_trained_model
from judgments.policies.models import PolicyVersion, PolicyWeights, SavedPolicy

router = Router(tags=["policies"])


@router.get("/policies")
def list_policies(request: HttpRequest) -> list[SavedPolicy]:
    """Newest first. A policy is made from a run: see `POST /runs/{run_id}/policies`."""
    return [policy.described() for policy in PolicyVersion.objects.order_by("-pk")]


@router.get("/policies/{int:policy_id}")
def get_policy(request: HttpRequest, policy_id: int) -> SavedPolicy:
    return get_object_or_404(PolicyVersion, pk=policy_id).described()


@router.get("/weights/{model}", auth=Bearer(Role.INGEST, Role.VIEWER))
def download_weights(request: HttpRequest, model: str) -> HttpResponse:
    """The trained model that a policy names as its `served_model`, as JSON. They never change."""
    named = PolicyWeights.objects.filter(policy__served_model=model)
    if not is_trained_model(model) or not (weights := named.first()):
        raise Http404
    return HttpResponse(bytes(weights.content), "application/json")
