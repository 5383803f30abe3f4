"""A draft becomes the dataset's next version. Only labels change: order, ids, splits and groups stay."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.storing import on_probation, store_relabelled
from benchmarks.labelling.drafts import Place, asker_of
from benchmarks.labelling.models import Change, Draft, provenance_of
from benchmarks.labelling.order import lacking_in, later_than
from benchmarks.labelling.provenance import Mark, Origin, Provenance
from judgments.core.cases import Case
from judgments.core.errors import InputError, Problem
from judgments.storage import in_pages


class Outlook(msgspec.Struct):
    """What publishing would do now."""

    changes: list[Change]
    # Labels drawn by score would flatter every figure, so they wait in the next draft for the order to
    # reach them.
    waiting: list[Change]
    provenance: Provenance


def outlook(draft: Draft) -> Outlook:
    changes = list(draft.changes.order_by("pk"))
    marks = _marks(draft, changes)
    ahead = set(_ahead_of_order(draft, marks))
    by_score = {place for place, mark in marks.items() if mark.origin == Origin.BY_SCORE and mark.is_added}
    waits = {place for place in by_score if place[0] in ahead}
    kept = [mark for place, mark in marks.items() if place not in waits]
    outside = {mark.position for mark in kept if mark.is_added and mark.position in ahead}
    return Outlook(
        [change for change in changes if (change.position, change.question) not in waits],
        [change for change in changes if (change.position, change.question) in waits],
        Provenance(kept, sorted(outside)),
    )


def publish(draft: Draft, person: str) -> DatasetVersion:
    """Publishing again gives the same version."""
    if draft.published:
        return draft.published
    base, planned = draft.dataset, outlook(draft)
    if not planned.changes:
        remedy = "Labels drawn by score wait until the random order reaches them." if planned.waiting else ""
        raise InputError(Problem("This draft has no label to publish yet.", remedy))
    provenance = msgspec.json.encode(planned.provenance)
    sha256 = hashlib.sha256(f"{base.sha256} {draft.pk} ".encode() + provenance).hexdigest()
    version = store_relabelled(base, _relabelled(draft, planned.changes), sha256)
    # Nobody may see the version before it says where its labels came from.
    with draft.locked(), on_probation(version):
        published = {change.pk for change in planned.changes}
        if left := set(draft.changes.values_list("pk", flat=True)) - published:
            following = Draft.objects.create(base=version, definition=draft.definition, started_by=person)
            moved = [Change(pk=pk, draft=following) for pk in left]
            Change.objects.bulk_update(moved, ["draft"], batch_size=500)
        draft.holds.all().delete()
        draft.base, draft.made_from, draft.published, draft.published_by = None, base, version, person
        draft.provenance_json = provenance.decode()
        draft.save()
    return version


def _marks(draft: Draft, changes: Iterable[Change]) -> dict[Place, Mark]:
    """Those of earlier drafts, with these changes on top."""
    marks = {(mark.position, mark.question): mark for mark in provenance_of(draft.dataset).marks}
    for change in changes:
        place, origin = (change.position, change.question), Origin(change.origin)
        first = Mark(*place, change.label, origin, change.before, is_added=change.before is None)
        mark = marks.setdefault(place, first)
        if origin == Origin.DISPUTED and mark.origin != origin:
            mark.origin, mark.before = origin, change.before
        mark.label, mark.prompted_by = change.label, sorted({*mark.prompted_by, *change.prompted_by})
    return marks


def _ahead_of_order(draft: Draft, marks: dict[Place, Mark]) -> list[int]:
    """The marked cases that come after the first which still lacks a label."""
    for position, questions in lacking_in(draft):
        if any((position, question) not in marks for question in questions):
            return later_than(draft.dataset, position, (marked for marked, _ in marks))
    return []


def _relabelled(draft: Draft, changes: Iterable[Change]) -> Iterator[Case]:
    asker = asker_of(draft)
    labels: defaultdict[int, dict[str, str | None]] = defaultdict(dict)
    for change in changes:
        labels[change.position][change.question] = change.label
    for stored in in_pages(draft.dataset.stored_cases(), by="position"):
        if stored.position in labels:
            stored.case.expected = asker.expected(stored.case, labels[stored.position])
        yield stored.case
