from typing import Annotated, Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from msgspec.structs import asdict
from ninja import Field, Router, Schema

from benchmarks.results.models import DerivedBackend
from benchmarks.results.recipe import Recipe, Seat
from benchmarks.runs.models import Run
from judgments.accounts.access import EDITORS, actor
from judgments.core.requirements.panels import RULE_TITLES
from judgments.core.thresholds import Thresholds

router = Router(tags=["panels"])

Name = Annotated[str, Field(max_length=200)]


class MemberIn(Schema):
    model_config = {"extra": "forbid"}

    backend: Name
    low: float | None = Field(None, description="With `high`, the member's own band on P(yes).")
    high: float | None = None
    minimum: float | None = Field(None, description="The least score at which its choice stands.")
    weight: float | None = None


class PanelIn(Schema):
    rule: Name = Field(description=", ".join(RULE_TITLES))
    members: list[MemberIn] = Field(description="For a cascade, the cheapest first.")
    name: Name = ""
    threshold: float | None = Field(None, description="For members without cuts of their own.")
    band: tuple[float, float] | None = None
    on_error: Literal["propagate", "abstain"] = "propagate"


class StoredPanel(Recipe, frozen=True, kw_only=True):
    id: int
    name: str
    description: str


@router.get("/runs/{int:run_id}/panels")
def list_panels(request: HttpRequest, run_id: int) -> list[StoredPanel]:
    return [_described(derived) for derived in get_object_or_404(Run, pk=run_id).derived_backends.all()]


@router.post("/runs/{int:run_id}/panels", auth=EDITORS, response={201: Any})
def add_panel(request: HttpRequest, run_id: int, body: PanelIn) -> StoredPanel:
    """Add a panel or a cascade. It calls nothing, and the run's report lists it among the backends."""
    seats = [Seat.of(**member.model_dump()) for member in body.members]
    recipe = Recipe(body.rule, seats, Thresholds.parse(body.threshold, body.band), body.on_error)
    derived = DerivedBackend.add(get_object_or_404(Run, pk=run_id), recipe, body.name, actor(request))
    return _described(derived)


@router.delete("/runs/{int:run_id}/panels/{int:pk}", auth=EDITORS, response={204: None})
def remove_panel(request: HttpRequest, run_id: int, pk: int) -> None:
    get_object_or_404(DerivedBackend, run=run_id, pk=pk).delete()


def _described(derived: DerivedBackend) -> StoredPanel:
    return StoredPanel(
        **asdict(derived.recipe), id=derived.pk, name=derived.name, description=str(derived.recipe)
    )
