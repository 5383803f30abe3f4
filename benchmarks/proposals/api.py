from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router

from benchmarks.datasets.models import DatasetVersion
from benchmarks.proposals.labels import propose_definition
from judgments.core.definitions import Definition

router = Router(tags=["definitions"])


@router.get("/datasets/{int:id}/proposed-definition")
def proposed_definition(request: HttpRequest, id: int) -> Definition:
    """Questions and options that fit the dataset's labels, ready to be posted to /definitions."""
    return propose_definition(get_object_or_404(DatasetVersion, pk=id))
