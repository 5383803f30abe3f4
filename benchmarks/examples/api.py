from typing import Any

from django.http import Http404, HttpRequest
from ninja import Router

from benchmarks.datasets.describing import DatasetDocument, describe
from benchmarks.examples import sets
from judgments.accounts.access import EDITORS

router = Router(tags=["datasets"])


@router.get("/examples")
def list_examples(request: HttpRequest) -> list[sets.Example]:
    """The model-labelled example sets that can be loaded."""
    return list(sets.EXAMPLES.values())


@router.post("/examples/{name}", auth=EDITORS, response={201: Any})
def load_example(request: HttpRequest, name: str) -> DatasetDocument:
    """Store an example set as a dataset. Loading it again gives the same version."""
    if name not in sets.EXAMPLES:
        raise Http404
    return describe(sets.load(name))
