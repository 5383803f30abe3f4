from typing import Any, TypedDict

from django.core.paginator import Paginator
from django.http import HttpRequest
from ninja import Router, Schema

from judgments.accounts.access import ADMINS, EDITORS, REVIEWERS, actor
from judgments.purposes.gate.assessment import assess_gate
from judgments.purposes.gate.documents import GateDocument, gate_document
from judgments.purposes.lookup import draw_in, purpose_named, record_in
from judgments.purposes.reviews import labelling, queue
from judgments.purposes.reviews.documents import BlindItem, RevealedItem, blind, revealed

router = Router()
PAGE_SIZE = 100


class Label(Schema):
    label: str
    note: str = ""


class Reason(Schema):
    reason: str = ""


class LabelledItem(RevealedItem):
    gate: GateDocument


class CorrectedItem(RevealedItem):
    needs_second_review: bool


class HeldItems(TypedDict):
    items: list[BlindItem]


class ReviewedItems(TypedDict):
    items: list[RevealedItem]
    has_more: bool


class PickedItem(TypedDict):
    id: int
    is_veto: bool


class MissingInputs(TypedDict):
    ids: list[str | None]


class LostInputs(TypedDict):
    cannot_tell: int


@router.post("/purposes/{name}/reviews/next", auth=REVIEWERS)
def next_items(request: HttpRequest, name: str, count: int = 1) -> HeldItems:
    """Up to 10 inputs to label, held for you for 10 minutes. Asking again gives the same ones."""
    return {"items": [blind(draw) for draw in queue.claim(purpose_named(name), actor(request), max(count, 1))]}


@router.post("/purposes/{name}/reviews/release", auth=REVIEWERS, response={204: None})
def release_items(request: HttpRequest, name: str) -> None:
    """Hand back what you hold, for others to review."""
    queue.release(purpose_named(name), actor(request))


@router.post("/purposes/{name}/reviews/{int:item}", auth=REVIEWERS)
def label_item(request: HttpRequest, name: str, item: int, given: Label) -> LabelledItem:
    """Label an item that you hold. Only the answer reveals the recommendation."""
    draw = draw_in(purpose := purpose_named(name), item)
    labelling.submit(purpose, draw, actor(request), given.label, given.note)
    return {**revealed(draw), "gate": gate_document(assess_gate(purpose))}


@router.post("/purposes/{name}/reviews/{int:item}/correction", auth=REVIEWERS)
def correct_item(request: HttpRequest, name: str, item: int, given: Label) -> CorrectedItem:
    """A correction that takes a mistake away holds only once a second reviewer gives the same label."""
    draw = draw_in(purpose := purpose_named(name), item)
    labelling.correct(purpose, draw, actor(request), given.label, given.note)
    return {**revealed(draw), "needs_second_review": draw.is_open}


@router.post("/purposes/{name}/reviews/{int:item}/lift-veto", auth=ADMINS)
def lift_veto(request: HttpRequest, name: str, item: int, given: Reason) -> PickedItem:
    draw = draw_in(purpose := purpose_named(name), item)
    labelling.lift_veto(purpose, draw, actor(request), given.reason)
    return {"id": draw.pk, "is_veto": draw.is_veto}


@router.get("/purposes/{name}/reviews")
def list_reviews(request: HttpRequest, name: str, show: str = "", page: int = 1) -> ReviewedItems:
    """`show` is mistakes, sample, hand-picked or challenger. One that waits for a second review is left out."""
    shown = Paginator(queue.reviewed(purpose_named(name), show), PAGE_SIZE).get_page(page)
    return {"items": [revealed(draw) for draw in shown], "has_more": shown.has_next()}


@router.post("/purposes/{name}/records/{int:record_number}/hand-pick", auth=REVIEWERS, response={201: Any})
def hand_pick(request: HttpRequest, name: str, record_number: int, given: Reason) -> PickedItem:
    """Queue a record for review. It can veto the gate, and enters no bound."""
    record = record_in(purpose := purpose_named(name), record_number)
    draw = queue.hand_pick(purpose, record, actor(request), given.reason)
    return PickedItem(id=draw.pk, is_veto=draw.is_veto)


@router.get("/purposes/{name}/missing-inputs")
def missing_inputs(request: HttpRequest, name: str) -> MissingInputs:
    """The ids of drawn records that have no input. Null stands for a record that has no id either."""
    return {"ids": queue.missing_input_ids(purpose_named(name))}


@router.post("/purposes/{name}/missing-inputs/give-up", auth=EDITORS)
def give_up_inputs(request: HttpRequest, name: str) -> LostInputs:
    """Count every drawn record that still has no input as "cannot tell"."""
    return {"cannot_tell": labelling.give_up_inputs(purpose_named(name), actor(request))}
