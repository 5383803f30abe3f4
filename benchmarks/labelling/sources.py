"""A draft's cases on the labelling screen."""

from collections.abc import Collection

from django.http import HttpRequest
from django.template.loader import render_to_string

from benchmarks.labelling import queue
from benchmarks.labelling.drafts import Given, Place, asker_of, labels_in, record
from benchmarks.labelling.models import Draft
from benchmarks.labelling.provenance import Origin
from judgments.core.errors import InputError
from judgments.labelling.items import CANNOT_TELL, Item, Option
from judgments.labelling.screen import Source

LEFT_UNLABELLED = "The case gets no label, and a certificate counts it as a mistake."


class InOrder(Source):
    """The cases that lack a label, in random order."""

    origin = Origin.IN_ORDER
    prompted_by: Collection[str] = ()

    def __init__(self, request: HttpRequest, draft: Draft) -> None:
        super().__init__(request)
        self.draft = draft

    def next_items(self, count: int) -> list[Item]:
        return items_at(self.draft, queue.claim(self.draft, self.person, count))

    def label(self, item: str, label: str, note: str, *, is_change: bool) -> str:
        position, question = place_of(item)
        cannot_tell = label == CANNOT_TELL and not _is_an_option(self.draft, position, question, label)
        given = Given(position, None if cannot_tell else label, question, note)
        record(self.draft, self.person, [given], self.origin, self.prompted_by)
        return ""

    def progress(self) -> str:
        context = {"draft": self.draft, "progress": queue.progress(self.draft)}
        return render_to_string("drafts/progress.html", context, self.request)

    def release(self) -> None:
        queue.release(self.draft, self.person)


class OneCase(InOrder):
    """Every question about a case that somebody picked, until they have answered it after change `after`."""

    origin = Origin.BY_HAND

    def __init__(self, request: HttpRequest, draft: Draft, position: int, after: int) -> None:
        super().__init__(request, draft)
        self.position, self.after = position, after

    def next_items(self, count: int) -> list[Item]:
        draft, position = self.draft, self.position
        given = draft.changes.filter(position=position, person=self.person, pk__gt=self.after)
        done = set(given.values_list("question", flat=True))
        in_base = asker_of(draft).labels(draft.dataset.case_at(position))
        labels = {(position, question): label for question, label in in_base.items()}
        labels |= labels_in(draft, [position])
        places = [(position, question) for question in in_base if question not in done][:count]
        items = items_at(draft, places)
        for item, place in zip(items, places, strict=True):
            item.remark += f" Its label is “{labels[place]}”." if labels[place] else " It has no label."
        return items


def items_at(draft: Draft, places: list[Place]) -> list[Item]:
    """They show no label. `place_of` reads an item's id."""
    asker, cases = asker_of(draft), draft.dataset.cases_at({position for position, _ in places})
    items = []
    for position, question in places:
        item = asker.item(f"{position}:{question}", cases[position], question, LEFT_UNLABELLED)
        if item.takes_other and asker.area is None:
            typed = draft.changes.filter(question=question).values_list("label", flat=True).distinct()
            known = {option.label for option in item.options}
            item.options += map(Option, sorted(label for label in typed if label and label not in known))
        items.append(item)
    return items


def place_of(item: str) -> Place:
    position, _, question = item.partition(":")
    if not position.isdecimal() or len(position) > 9:
        raise InputError("There is no such item.")
    return int(position), question


def _is_an_option(draft: Draft, position: int, question: str, label: str) -> bool:
    asker, case = asker_of(draft), draft.dataset.case_at(position)
    options = asker.asked(case, question).options if question in asker.labels(case) else []
    return any(option.label == label for option in options)
