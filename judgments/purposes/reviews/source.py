"""A purpose's draws on the labelling screen."""

from django.http import HttpRequest
from django.template.loader import render_to_string

from judgments.core.errors import InputError
from judgments.core.typed_text import whole_number
from judgments.labelling.items import Item
from judgments.labelling.screen import Source
from judgments.purposes.gate.assessment import assess_gate
from judgments.purposes.models import Draw, Purpose
from judgments.purposes.reviews import labelling, queue
from judgments.purposes.reviews.wording import screen_item
from judgments.purposes.watch.assessment import assess_watch


class Reviews(Source):
    def __init__(self, request: HttpRequest, purpose: Purpose) -> None:
        super().__init__(request)
        self.purpose = purpose

    def next_items(self, count: int) -> list[Item]:
        return [screen_item(draw) for draw in queue.claim(self.purpose, self.person, count)]

    def label(self, item: str, label: str, note: str, *, is_change: bool) -> str:
        draws = Draw.objects.filter(attempt__purpose=self.purpose).select_related("record", "attempt")
        if (draw := draws.filter(pk=whole_number(item) or 0).first()) is None:
            raise InputError("There is no such item.")
        labelling.give(self.purpose, draw, self.person, label, note, is_change=is_change)
        # What was decided about one call of a record would hint at the others.
        is_withheld = queue.open_draws(self.purpose).filter(record=draw.record_id).exists()
        return render_to_string("purposes/review/revealed.html", {"draw": draw, "is_withheld": is_withheld})

    def progress(self) -> str:
        context = {
            "purpose": self.purpose,
            "watch": assess_watch(self.purpose),
            "gate": None if self.purpose.is_signed_off else assess_gate(self.purpose),
            "without_input": queue.missing_input_ids(self.purpose) if self.purpose.reviewed_attempts else [],
        }
        return render_to_string("purposes/review/progress.html", context, self.request)

    def release(self) -> None:
        queue.release(self.purpose, self.person)
