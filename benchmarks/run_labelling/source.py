"""A run's drawn cases on the labelling screen."""

from django.http import HttpRequest
from django.template.loader import render_to_string

from benchmarks.run_labelling.session import Session
from benchmarks.run_labelling.status import status_of
from judgments.core.errors import InputError
from judgments.core.typed_text import whole_number
from judgments.labelling.items import Item, options_of, wording_of
from judgments.labelling.screen import Source

CANNOT_TELL_MEANS = "It counts as a mistake of the model."


class ByScore(Source):
    def __init__(self, request: HttpRequest, session: Session) -> None:
        super().__init__(request)
        self.session = session

    def next_items(self, count: int) -> list[Item]:
        area = self.session.pool.definition.area
        [question] = area.definition.questions.values()
        wording, options = wording_of(question), options_of(question)
        return [
            Item(str(id), wording, options, area.sections(case.input), cannot_tell=CANNOT_TELL_MEANS)
            for id, case in self.session.hand_out(self.person, count).items()
        ]

    def label(self, item: str, label: str, note: str, *, is_change: bool) -> str:
        if not (case := self.session.labelling.drawn.filter(pk=whole_number(item) or 0).first()):
            raise InputError("There is no such item.")
        labels_differ = self.session.record(self.person, case, label, note)
        return render_to_string("run_labelling/labels_differ.html") if labels_differ else ""

    def progress(self) -> str:
        context = {"run": self.session.run, "status": status_of(self.session, hides_newest=True)}
        return render_to_string("run_labelling/progress.html", context, self.request)

    def release(self) -> None:
        self.session.release(self.person)
