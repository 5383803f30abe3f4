from typing import TYPE_CHECKING, Annotated, Any

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from benchmarks.run_labelling.documents import CasesToLabel, CaseToLabel, LabellingStatus
from benchmarks.run_labelling.models import Goal, Labelling
from benchmarks.runs.models import Run
from judgments.accounts.access import EDITORS, REVIEWERS, actor
from judgments.core.cases import as_text
from judgments.policies.models import SavedPolicy

if TYPE_CHECKING:
    from benchmarks.run_labelling.session import Session

MAX_AT_ONCE = 1_000

router = Router(tags=["labelling a run"])


class GoalIn(Schema):
    backend: str
    max_error: float = Field(description="Of the automated decisions, the share that may be wrong.")


class DrawnLabelIn(Schema):
    label: str | bool | int | None = Field(description="An option, or null where you cannot tell.")
    note: str = ""


class LabelledPolicyIn(Schema):
    name: str


def _session(run_id: int) -> "Session":
    from benchmarks.run_labelling.session import Session

    if not (labelling := Labelling.objects.select_related("run__dataset").filter(pk=run_id).first()):
        raise Http404("There is no such run, or its labelling has not been started.")
    return Session(labelling)


def _status(session: "Session") -> LabellingStatus:
    from benchmarks.run_labelling.status import status_of

    return status_of(session)


@router.post("/runs/{int:run_id}/labelling", auth=EDITORS, response={201: Any})
def start_labelling(request: HttpRequest, run_id: int, body: GoalIn) -> LabellingStatus:
    """Another backend or limit keeps the labels, and gets a smaller `delta`."""
    from benchmarks.run_labelling.session import Session

    run = get_object_or_404(Run, pk=run_id)
    return _status(Session.start(run, Goal(body.backend, body.max_error)))


@router.get("/runs/{int:run_id}/labelling")
def labelling_status(request: HttpRequest, run_id: int) -> LabellingStatus:
    return _status(_session(run_id))


@router.post("/runs/{int:run_id}/labelling/next", auth=REVIEWERS)
def next_to_label(
    request: HttpRequest, run_id: int, count: Annotated[int, Field(ge=1, le=MAX_AT_ONCE)] = 1
) -> CasesToLabel:
    """The same come again until they are labelled. There are none once more labels would not help."""
    session = _session(run_id)
    cases = session.hand_out(actor(request), count)
    return CasesToLabel([CaseToLabel(id, case.input) for id, case in cases.items()], session.options)


@router.post("/runs/{int:run_id}/labelling/policies", auth=EDITORS, response={201: Any})
def create_labelled_policy(request: HttpRequest, run_id: int, body: LabelledPolicyIn) -> SavedPolicy:
    """Save the threshold that is certified now."""
    from benchmarks.run_labelling.saving import save_policy

    return save_policy(_session(run_id), name=body.name, created_by=actor(request)).described()


@router.post("/runs/{int:run_id}/labelling/{int:item_id}", auth=REVIEWERS)
def label_drawn_case(request: HttpRequest, run_id: int, item_id: int, body: DrawnLabelIn) -> LabellingStatus:
    """A case that is given two different labels counts as a mistake."""
    session = _session(run_id)
    case = get_object_or_404(session.labelling.drawn, pk=item_id)
    session.record(actor(request), case, None if body.label is None else as_text(body.label), body.note)
    return _status(session)
