from django.http import Http404, HttpRequest
from ninja import Body, Router

from judgments.accounts.access import ADMINS, EDITORS, actor
from judgments.purposes.challenger import naming, promoting
from judgments.purposes.challenger.cost import ChallengerCost, cost_of
from judgments.purposes.challenger.documents import ChallengerDocument, challenger_document
from judgments.purposes.challenger.promoting import Handover, handover_of
from judgments.purposes.challenger.standing import assess_challenger
from judgments.purposes.lookup import purpose_named
from judgments.purposes.modes.api import ModeNow, Signing

router = Router()


class Promotion(Signing):
    """The terms of the watch stay as they were, where they are left out."""


class Promoted(ModeNow):
    handover: Handover | None


@router.post("/purposes/{name}/challenger/estimate", auth=EDITORS)
def estimate_challenger(request: HttpRequest, name: str, entry: Body[naming.Entry]) -> ChallengerCost:
    """The reviews, calls and cost of a challenger, without naming it."""
    purpose = purpose_named(name)
    return cost_of(purpose, naming.planned(purpose, entry))


@router.put("/purposes/{name}/challenger", auth=EDITORS)
def name_challenger(request: HttpRequest, name: str, entry: Body[naming.Entry]) -> ChallengerDocument:
    """Try a `policy` on a `backend`, or the records of a `version` and `served_model`. Enforcement goes on."""
    challenger = naming.name_challenger(purpose := purpose_named(name), entry, actor(request))
    return challenger_document(purpose, challenger, assess_challenger(purpose, challenger))


@router.get("/purposes/{name}/challenger")
def read_challenger(request: HttpRequest, name: str) -> ChallengerDocument:
    """Its gate, its cost so far, and how it compares with the champion. 404 if there is none."""
    purpose = purpose_named(name)
    if (challenger := purpose.challenger) is None:
        raise Http404
    return challenger_document(purpose, challenger, assess_challenger(purpose, challenger))


@router.delete("/purposes/{name}/challenger", auth=EDITORS, response={204: None})
def withdraw_challenger(request: HttpRequest, name: str) -> None:
    naming.withdraw(purpose_named(name), actor(request))


@router.post("/purposes/{name}/challenger/promote", auth=ADMINS)
def promote_challenger(request: HttpRequest, name: str, given: Promotion) -> Promoted:
    """A sign-off: 409 with the blockers while anything stands in its way."""
    promoting.promote(purpose := purpose_named(name), given.signed_by(actor(request)))
    return {"mode": purpose.mode, "handover": handover_of(purpose)}


@router.get("/purposes/{name}/handover")
def read_handover(request: HttpRequest, name: str) -> Handover:
    """How far applications have followed the last promotion. 404 once the handover has been ended."""
    if (handover := handover_of(purpose_named(name))) is None:
        raise Http404
    return handover


@router.delete("/purposes/{name}/handover", auth=EDITORS, response={204: None})
def end_handover(request: HttpRequest, name: str) -> None:
    """Stop enforcing the earlier model. An application that still asks it gets no decision."""
    promoting.end_handover(purpose_named(name), actor(request))
