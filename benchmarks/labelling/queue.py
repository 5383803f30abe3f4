"""Handing out a draft's unlabelled cases in their random order, each to one person at a time."""

from collections.abc import Iterator
from datetime import datetime

import msgspec
from django.utils import timezone

from benchmarks.labelling.drafts import Place, labels_in
from benchmarks.labelling.models import Draft, Hold
from benchmarks.labelling.order import Lacking, lacking_in
from judgments.labelling.screen import HOLD, OVERTAKEN_BY, SILENCE

MAX_HELD = 20
_WINDOW = 100


class DraftProgress(msgspec.Struct):
    # Cases that lacked a label when the draft began, and how many of them have been answered.
    lacking: int
    answered: int
    # Cases whose label was replaced or confirmed.
    corrected: int


def progress(draft: Draft) -> DraftProgress:
    lacking, touched = len(lacking_in(draft)), draft.changes.values("position").distinct()
    answered = touched.filter(before=None).count()
    return DraftProgress(lacking, min(answered, lacking), touched.count() - answered)


def claim(draft: Draft, person: str, count: int = 1) -> list[Place]:
    """The person's next questions. Asking again gives the same ones, so none can be skipped."""
    lacking, count, now = lacking_in(draft), min(count, MAX_HELD), timezone.now()
    with draft.locked():
        holds = {hold.position: hold for hold in draft.holds.all()}
        places: list[Place] = []
        reach = len(lacking)
        for index, (position, questions), overtaken_by in _open_cases(draft):
            reach = min(reach, index)
            if _is_free(holds.get(position), person, overtaken_by, now):
                places += [(position, question) for question in questions]
            if len(places) >= count:
                break
        Draft.objects.filter(pk=draft.pk).update(reach=reach)
        draft.reach, places = reach, places[:count]
        held = {position for position, _ in places}
        (draft.holds.filter(person=person) | draft.holds.filter(position__in=held)).delete()
        Hold.objects.bulk_create(Hold(draft=draft, position=each, person=person, seen_at=now) for each in held)
        return places


def release(draft: Draft, person: str) -> None:
    draft.holds.filter(person=person).delete()


def _open_cases(draft: Draft) -> Iterator[tuple[int, Lacking, int]]:
    """Each with its place in the order, and how many cases shortly after it are done."""
    lacking = lacking_in(draft)
    for start in range(draft.reach, len(lacking), _WINDOW):
        window = lacking[start : start + _WINDOW]
        labelled = labels_in(draft, [case.position for case in window])
        left = [tuple(name for name in names if (position, name) not in labelled) for position, names in window]
        for offset, (case, questions) in enumerate(zip(window, left, strict=True)):
            if questions:
                yield start + offset, Lacking(case.position, questions), left[offset:].count(())


def _is_free(hold: Hold | None, person: str, overtaken_by: int, now: datetime) -> bool:
    if hold is None or hold.person == person or overtaken_by >= OVERTAKEN_BY:
        return True
    return now - hold.seen_at > (SILENCE if overtaken_by else HOLD)
