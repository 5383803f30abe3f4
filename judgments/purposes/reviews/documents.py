"""What a reviewer is shown before labelling, and after."""

from contextlib import suppress
from datetime import datetime
from typing import Any, TypedDict

from judgments.core.areas.base import Section, plain_sections
from judgments.core.errors import InputError
from judgments.core.structures import filled_from
from judgments.purposes.models import CANNOT_TELL, Attempt, Draw
from judgments.purposes.reviews.drawing import area_for


class BlindItem(TypedDict):
    id: int
    input: Any
    about: str | None
    labels: list[str]


class ReviewEntry(TypedDict):
    kind: str
    reviewer: str
    label: str
    note: str
    at: datetime


class RevealedItem(TypedDict):
    id: int
    number: int | None
    hand_picked: bool
    extra: bool
    record: int
    decision_id: str | None
    about: str | None
    label: str
    recommendation: str | None
    status: str
    probability: float | None
    is_error: bool
    is_veto: bool
    reviews: list[ReviewEntry]


def blind(draw: Draw) -> BlindItem:
    """Nothing here tells what was recommended, what anyone else said, or how the item came to be queued."""
    return {
        "id": draw.pk,
        "input": draw.record.input_value,
        "about": draw.about or None,
        "labels": [*draw.attempt.labels, CANNOT_TELL],
    }


def revealed(draw: Draw) -> RevealedItem:
    return filled_from(
        draw,
        RevealedItem,
        hand_picked=draw.is_hand_picked,
        extra=draw.is_extra,
        record=draw.record_id,
        decision_id=draw.record.key,
        about=draw.about or None,
        recommendation=draw.answer,
        status=draw.record.status,
        probability=draw.record.probability,
        reviews=[filled_from(review, ReviewEntry) for review in draw.reviews.all()],
    )


def sections(attempt: Attempt | None, input: Any) -> list[Section]:
    """The input as its area draws it, or as it is where it has another shape."""
    with suppress(InputError):
        if area := area_for(attempt, input):
            return area.sections(input)
    return plain_sections(input)
