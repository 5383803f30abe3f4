from typing import TYPE_CHECKING, Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from benchmarks.calibration.documents import Calibration, ReliabilityFigures
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.accounts.access import Bearer, actor
from judgments.accounts.models import Role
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


class CalibrationIn(SubjectIn):
    max_error: float | None = None
    max_false_approvals: float | None = None
    max_false_blocks: float | None = None
    confirm: bool = Field(False, description="Also try a certified threshold on the held-out split.")

    def limits(self) -> Limits:
        return Limits(self.max_error, self.max_false_approvals, self.max_false_blocks)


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


@router.get("/runs/{int:run_id}/reliability")
def reliability(request: HttpRequest, run_id: int, query: Query[ReliabilityIn]) -> ReliabilityFigures:
    from benchmarks.calibration.reliability import reliability_of

    subject = query.subject(run_id)
    return reliability_of(subject.frames, subject, query.of == "yes" and subject.has_band)


@router.post("/runs/{int:run_id}/policies", auth=Bearer(Role.EDITOR), response={201: Any})
def create_policy(request: HttpRequest, run_id: int, body: PolicyIn) -> Status[SavedPolicy]:
    from benchmarks.calibration.saving import save_policy

    given = Thresholds.parse(body.threshold, body.band, body.minimum)
    thresholds = None if given == Thresholds() else given
    subject, limits = body.subject(run_id), body.limits()
    policy = save_policy(subject, limits, thresholds, name=body.name, created_by=actor(request))
    return Status(201, policy.described())
