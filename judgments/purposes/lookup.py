"""The purpose, record or review item that an address names, or 404."""

from django.shortcuts import get_object_or_404

from judgments.purposes.models import Draw, Purpose, Record


def purpose_named(name: str) -> Purpose:
    return get_object_or_404(Purpose.objects, name=name.replace("\0", "/"))


def purpose_at(pk: int) -> Purpose:
    return get_object_or_404(Purpose.objects, pk=pk)


def record_in(purpose: Purpose, pk: int) -> Record:
    return get_object_or_404(Record, purpose=purpose, pk=pk)


def draw_in(purpose: Purpose, pk: int) -> Draw:
    return get_object_or_404(Draw, attempt__purpose=purpose, pk=pk)
