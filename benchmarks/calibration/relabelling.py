"""Checking a run's disputed labels on the labelling screen, and scoring the run again."""

from collections.abc import Iterator
from itertools import islice

from django.http import HttpRequest
from django.template.loader import render_to_string

from benchmarks.calibration.corrections import labelled_cases, looked_at_again
from benchmarks.calibration.suspects import disputes_of
from benchmarks.datasets.splitting import is_training
from benchmarks.labelling.drafts import Place, asker_of, continued, draft_of, use_definition
from benchmarks.labelling.models import Draft
from benchmarks.labelling.provenance import Origin
from benchmarks.labelling.publishing import publish
from benchmarks.labelling.sources import InOrder, items_at
from benchmarks.results.reading import read
from benchmarks.runs.models import Run
from benchmarks.runs.reuse import rescore
from judgments.accounts.access import actor
from judgments.core.cases import digest
from judgments.core.errors import InputError
from judgments.labelling.items import Item

CASES_READ_AT_ONCE = 50


class SecondLook(InOrder):
    """The disputed labels, the least believed first, or else all that a certificate reads.

    The screen shows neither the label nor any answer, so that the person is not led.
    """

    origin = Origin.DISPUTED

    def __init__(self, request: HttpRequest, run: Run, kind: str, *, checks_all: bool) -> None:
        super().__init__(request, _draft_for(run, actor(request)))
        self.run, self.checks_all = run, checks_all
        self.disputes = disputes_of(read(run).frames, kind)
        self.prompted_by = [] if checks_all else list(self.disputes.opinions)

    def next_items(self, count: int) -> list[Item]:
        return items_at(self.draft, list(islice(self._waiting(), count)))

    def progress(self) -> str:
        positions, done = self._positions(), {position for position, _ in self._done()}
        context = {"run": self.run, "total": len(positions), "done": len(done.intersection(positions))}
        return render_to_string("calibration/second_look_progress.html", context, self.request)

    def _positions(self) -> list[int]:
        if not self.checks_all:
            return list(self.disputes.labels.index.unique("case").tolist())
        cases = labelled_cases(self.draft.dataset).values_list("position", "split")
        # A file is often sorted by label, which would give the labels away.
        return sorted((position for position, split in cases if not is_training(split)), key=digest)

    def _done(self) -> set[Place]:
        in_draft = self.draft.changes.filter(origin=self.origin).values_list("position", "question")
        return looked_at_again(self.draft.dataset) | set(in_draft)

    def _waiting(self) -> Iterator[Place]:
        asker, done = asker_of(self.draft), self._done()
        # One question a case is the usual thing, and then those that are done need not be read.
        plain = {position for position, question in done if not question}
        left = (position for position in self._positions() if position not in plain)
        while positions := list(islice(left, CASES_READ_AT_ONCE)):
            cases = self.draft.dataset.cases_at(positions)
            for position in positions:
                asked = [name for name, label in asker.labels(cases[position]).items() if label is not None]
                yield from ((position, name) for name in asked if (position, name) not in done)


def score_again(run: Run, person: str) -> Run:
    """Publishes the corrections. The new run takes over the stored answers, so no call is paid for."""
    draft = _draft_for(run, person)
    dataset = publish(draft, person) if draft.changes.exists() else draft.dataset
    if dataset == run.dataset:
        raise InputError("No label has been checked yet, so there is nothing to score again.")
    return rescore(run, dataset, created_by=person)


def _draft_for(run: Run, person: str) -> Draft:
    """Of the run's version, or of what has been published from it since. Cases keep their positions."""
    published = Draft.objects.filter(made_from=run.dataset).order_by("pk").last()
    draft = continued(published, person) if published else draft_of(run.dataset, person)
    use_definition(draft, run.definition)
    return draft
