from typing import TYPE_CHECKING, Annotated, Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from benchmarks.calibration.documents import (
    Calibration,
    ClassFigures,
    Costs,
    ReliabilityFigures,
    Savings,
    SuspectLabels,
    Way,
)
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.accounts.access import EDITORS, actor
from judgments.core.limits import Limits
from judgments.core.thresholds import Fallback, Thresholds
from judgments.policies.models import SavedPolicy

if TYPE_CHECKING:
    from benchmarks.calibration.subject import Subject

router = Router(tags=["calibration"])


class SubjectIn(Schema):
    backend: str
    kind: str = Field("", description="The question, where the definition has several.")
    scenario: str = ""
    split: str = Field("", description="The split to choose on; by default the one named calibration.")
    fallback: Fallback | None = None

    def subject(self, run_id: int) -> "Subject":
        from benchmarks.calibration.subject import Subject

        selection = Selection(self.scenario, self.split, self.kind, fallback=self.fallback)
        return Subject.of(get_object_or_404(Run, pk=run_id), self.backend, selection)


class LimitsIn(SubjectIn):
    max_error: float | None = None
    max_false_approvals: float | None = None
    max_false_blocks: float | None = None
    never_automate: list[str] = Field([], description="Classes that always go to a person.")
    max_class_error: list[str] = Field([], description="CLASS=SHARE: the highest error when it is picked.")
    max_class_missed: list[str] = Field(
        [], description="CLASS=SHARE: the most of it automated as another class."
    )

    def limits(self) -> Limits:
        overall = Limits(self.max_error, self.max_false_approvals, self.max_false_blocks)
        return overall.with_classes(self.never_automate, self.max_class_error, self.max_class_missed)


class CalibrationIn(LimitsIn):
    confirm: bool = Field(False, description="Also try a certified threshold on the held-out split.")


class SavingsIn(LimitsIn):
    volume: float = Field(description="The cases in a month, or in any other period.")
    person_cost: float = Field(description="Of a person's handling of one case, in dollars like the others.")
    mistake_cost: float | None = None
    false_approval_cost: float | None = None
    false_block_cost: float | None = None
    call_cost: float | None = Field(None, description="Of one answer; by default what the run paid.")

    def costs(self) -> Costs:
        return Costs(**self.model_dump(include=set(Costs.__annotations__)))


class ReliabilityIn(SubjectIn):
    of: Literal["answer", "yes"] = "answer"


class PolicyIn(CalibrationIn):
    name: str
    threshold: float | None = Field(None, description="Leave it and `band` out to save the certified setting.")
    band: tuple[float, float] | None = None
    minimum: float | None = None


@router.get("/runs/{int:run_id}/calibration")
def calibration(request: HttpRequest, run_id: int, query: Query[CalibrationIn]) -> Calibration:
    """A certified threshold for the stated error, or what is still missing."""
    from benchmarks.calibration.calibrate import calibrate

    return calibrate(query.subject(run_id), query.limits(), confirm=query.confirm)


@router.get("/runs/{int:run_id}/classes")
def classes(request: HttpRequest, run_id: int, query: Query[LimitsIn]) -> list[ClassFigures]:
    """Each class under the certified setting, or under the one in force where none is certified."""
    from benchmarks.calibration.certifying import starting_point
    from benchmarks.calibration.classes import class_figures

    subject = query.subject(run_id)
    return class_figures(subject, starting_point(subject, query.limits()))


@router.get("/runs/{int:run_id}/ways-forward")
def ways_forward(request: HttpRequest, run_id: int, query: Query[LimitsIn]) -> list[Way]:
    """What would certify more, the greatest gain first."""
    from benchmarks.calibration.ways import ways_forward

    return ways_forward(query.subject(run_id), query.limits())


@router.get("/runs/{int:run_id}/savings")
def savings(request: HttpRequest, run_id: int, query: Query[SavingsIn]) -> Savings:
    """Net savings against the threshold, and at the certified setting."""
    from benchmarks.calibration.calibrate import calibrate
    from benchmarks.calibration.savings import savings_of

    subject = query.subject(run_id)
    return savings_of(subject, calibrate(subject, query.limits()), query.costs())


@router.get("/runs/{int:run_id}/suspect-labels")
def suspect_labels(
    request: HttpRequest,
    run_id: int,
    kind: str = "",
    offset: Annotated[int, Field(ge=0)] = 0,
    limit: Annotated[int, Field(ge=1, le=500)] = 50,
) -> SuspectLabels:
    """The labels that the run's backends dispute, the most surely disputed first."""
    from benchmarks.calibration.suspects import suspect_labels
    from benchmarks.results.reading import read

    run = get_object_or_404(Run, pk=run_id)
    return suspect_labels(read(run).frames, Selection(kind=kind).kinds_in(run)[0].name, offset, limit)


@router.get("/runs/{int:run_id}/reliability")
def reliability(request: HttpRequest, run_id: int, query: Query[ReliabilityIn]) -> ReliabilityFigures:
    from benchmarks.calibration.reliability import reliability_of

    subject = query.subject(run_id)
    return reliability_of(subject, query.of == "yes" and subject.has_band)


@router.post("/runs/{int:run_id}/policies", auth=EDITORS, response={201: Any})
def create_policy(request: HttpRequest, run_id: int, body: PolicyIn) -> SavedPolicy:
    from benchmarks.calibration.saving import save_policy

    given = Thresholds.parse(body.threshold, body.band, body.minimum)
    thresholds = None if given == Thresholds() else given
    subject, limits = body.subject(run_id), body.limits()
    policy = save_policy(subject, limits, thresholds, name=body.name, created_by=actor(request))
    return policy.described()
