"""Starting to label a run, handing out its cases and taking their labels."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from django.db import transaction
from django.utils import timezone

from benchmarks.labelling import drafts
from benchmarks.labelling.provenance import Origin
from benchmarks.results import held_out
from benchmarks.results.loading import frames_of
from benchmarks.results.models import Look
from benchmarks.run_labelling.eligibility import check_run, finished_part
from benchmarks.run_labelling.models import DrawnCase, DrawnLabel, Goal, Labelling
from benchmarks.run_labelling.pool import pool_of, walk_of, with_labels
from benchmarks.runs.models import Run
from judgments.core.cases import Case
from judgments.core.errors import InputError, Problem
from judgments.core.limits import check_shares
from judgments.core.statistics.arrays import Integers
from judgments.core.statistics.walk import NO_MATCH, delta_of_try
from judgments.core.typed_text import checked_text
from judgments.labelling.items import CANNOT_TELL, options_of
from judgments.labelling.screen import SILENCE


class Given(NamedTuple):
    id: int
    position: int
    label: str | None


class Session:
    """A run's labelling under its present goal."""

    def __init__(self, labelling: Labelling) -> None:
        self.labelling, self.run = labelling, labelling.run
        frames, delta = frames_of(self.run), delta_of_try(labelling.number_of_try)
        self.pool = pool_of(frames, labelling.backend)
        self.walk = walk_of(frames, labelling.goal, delta, labelling.seed)
        [question] = self.pool.definition.definition.questions.values()
        self.options = [option.label for option in options_of(question)]

    @classmethod
    def start(cls, run: Run, goal: Goal) -> Self:
        """Starts or resumes it. A new goal keeps the labels, and gets a smaller share of delta."""
        check_shares(max_error=goal.max_error)
        check_run(run)
        finished_part(run, goal.backend)
        # A large run takes a while to read, which must not happen under the lock.
        pool_of(frames_of(run), goal.backend)
        with transaction.atomic():
            labelling, _ = Labelling.objects.select_for_update().get_or_create(run=run, defaults=goal._asdict())
            # Nothing has been learnt from a goal that has seen no label.
            has_labels = run.dataset.labels or DrawnLabel.objects.filter(case__labelling=labelling).exists()
            if not has_labels:
                labelling.goals = []
            if list(goal) not in labelling.goals:
                labelling.goals.append(list(goal))
            labelling.backend, labelling.max_error = goal
            session = cls(labelling)
            session._check_size()
            labelling.save()
            if has_labels:
                session._note_attempt()
        return session

    def given(self) -> list[Given]:
        """The labels that count, the oldest first."""
        rows = DrawnLabel.objects.filter(case__labelling=self.labelling, is_slip=False).order_by("pk")
        return list(map(Given._make, rows.values_list("pk", "case__position", "label")))

    def coded(self, given: list[Given]) -> Integers:
        inputs = np.array([each.position for each in given], dtype=int)
        labels = np.array([self.pool.code_of.get(each.label, NO_MATCH) for each in given], dtype=int)
        return with_labels(self.pool.known_labels, inputs, labels)

    def note_shown(self, given: list[Given]) -> None:
        if given and given[-1].id > self.labelling.shown_through:
            row = Labelling.objects.filter(pk=self.labelling.pk, shown_through__lt=given[-1].id)
            row.update(shown_through=given[-1].id)

    def hand_out(self, person: str, count: int) -> dict[int, Case]:
        """By id. A case comes again until it has a label, so none can be skipped."""
        labels, now, drawn = self.coded(self.given()), timezone.now(), self.labelling.drawn
        wanted = self.walk.wanted(labels, self.walk.standing(labels))
        with self._locked():
            held = drawn.filter(held_at__gt=now - SILENCE).exclude(holder=person)
            taken = set(held.values_list("position", flat=True))
            positions = list(islice((each for each in wanted if each not in taken), count))
            self.release(person)
            DrawnCase.objects.bulk_create(
                [
                    DrawnCase(labelling=self.labelling, position=at, holder=person, held_at=now)
                    for at in positions
                ],
                update_conflicts=True,
                unique_fields=["labelling", "position"],
                update_fields=["holder", "held_at"],
            )
            ids = dict(drawn.filter(position__in=positions).values_list("position", "pk"))
        cases = self.run.dataset.cases_at(positions)
        return {ids[position]: cases[position] for position in positions}

    def release(self, person: str) -> None:
        self.labelling.drawn.filter(holder=person, held_at__isnull=False).update(held_at=None)

    def record(self, person: str, case: DrawnCase, text: str | None, note: str = "") -> bool:
        """Whether the case now has labels that differ. The same label again adds nothing."""
        label, note = self._option(text), checked_text(note, "note")
        with self._locked():
            earlier = list(case.labels.filter(is_slip=False).order_by("pk"))
            last = earlier[-1] if earlier else None
            if last is None or (last.person, last.label) != (person, label):
                if last and last.person == person and last.pk > self.labelling.shown_through:
                    case.labels.filter(pk=earlier.pop().pk).update(is_slip=True)
                case.labels.create(label=label, person=person, note=note)
                DrawnCase.objects.filter(pk=case.pk).update(held_at=None)
                self._note_attempt()
                self._keep_in_draft(person, drafts.Given(case.position, label, note=note))
        return any(each.label != label for each in earlier)

    def _option(self, text: str | None) -> str | None:
        if text is None or (text == CANNOT_TELL and text not in self.options):
            return None
        text = checked_text(text, "label", is_required=True)
        try:
            return self.pool.definition.area.items(Case(None, expected=text), {})[0].gold
        except InputError:
            cause = f"“{text[:80]}” is none of the question’s options."
            raise InputError(Problem(cause, "Choose one, or send null.", field="label")) from None

    def _keep_in_draft(self, person: str, given: drafts.Given) -> None:
        """There it waits until the draft's random order reaches it, so that nobody labels a case twice."""
        draft = drafts.draft_of(self.run.dataset, person)
        asks_the_same = draft.definition and draft.definition.name == self.run.definition.name
        if asks_the_same and not draft.changes.filter(position=given.position).exclude(origin=Origin.BY_SCORE):
            # The draft may ask by a version with other options.
            with suppress(InputError):
                drafts.record(draft, person, [given], Origin.BY_SCORE, [self.labelling.backend])

    def _note_attempt(self) -> None:
        held_out.note(self.run, Look.At.CERTIFICATE, Origin.BY_SCORE, *self.labelling.goal)

    def _check_size(self) -> None:
        if not self.walk.steps:
            cause = (
                f"Even without a mistake this takes about {self.walk.fewest_draws:,} unrelated cases that "
                f"{self.labelling.backend} would automate. There are fewer, since copies of an input count "
                "as one, and so do the cases of a group."
            )
            cause = " ".join([cause, *self.pool.left_out])
            raise InputError(Problem(cause, "Run more cases, or accept more error.", field="max_error"))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with transaction.atomic():
            row = Labelling.objects.select_for_update().filter(pk=self.labelling.pk)
            self.labelling.shown_through = row.values_list("shown_through", flat=True).get()
            yield
