from datetime import datetime
from typing import Any

from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from msgspec import Struct
from ninja import Router, Schema

from benchmarks.datasets.models import DatasetVersion
from benchmarks.labelling import publishing, queue
from benchmarks.labelling.asking import PLAIN
from benchmarks.labelling.drafts import Given, asker_of, continued, draft_of, record, use_definition
from benchmarks.labelling.models import Draft, provenance_of
from benchmarks.labelling.provenance import Origin, Provenance
from judgments.accounts.access import EDITORS, REVIEWERS, actor
from judgments.core.cases import as_text
from judgments.core.errors import require
from judgments.definitions.models import DefinitionVersion
from judgments.labelling.items import Option

router = Router(tags=["labelling"])
PAGE_SIZE = 500


class DraftDefinition(Schema):
    definition: int


class DraftLabel(Schema):
    position: int
    label: bool | int | str | dict[str, Any] | None
    question: str = PLAIN
    note: str = ""


class DraftLabels(Schema):
    labels: list[DraftLabel]
    # Say so if a model chose these cases: "disputed" or "by-score", and which backends.
    origin: Origin | None = None
    prompted_by: list[str] = []


class DraftDocument(Struct):
    id: int
    # The version that it changes while it is open, and the one that it became.
    dataset: int | None
    published: int | None
    definition: int | None
    changes: int
    progress: queue.DraftProgress | None


class DraftItem(Struct):
    position: int
    question: str
    wording: str
    options: list[Option]
    input: Any


class DraftItems(Struct):
    items: list[DraftItem]


class ChangeDocument(Struct):
    position: int
    question: str
    before: str | None
    label: str | None
    origin: Origin
    prompted_by: list[str]
    person: str
    note: str
    at: datetime


class ChangePage(Struct):
    changes: list[ChangeDocument]
    has_more: bool


@router.post("/datasets/{int:id}/draft", auth=REVIEWERS)
def open_draft(request: HttpRequest, id: int) -> DraftDocument:
    """The version's one draft, which is begun if there is none."""
    return _document(draft_of(get_object_or_404(DatasetVersion, pk=id), actor(request)))


@router.get("/datasets/{int:id}/provenance")
def dataset_provenance(request: HttpRequest, id: int) -> Provenance:
    """The origin of each label that is not the uploaded file's own."""
    return provenance_of(get_object_or_404(DatasetVersion, pk=id))


@router.get("/drafts/{int:id}")
def read_draft(request: HttpRequest, id: int) -> DraftDocument:
    return _document(get_object_or_404(Draft, pk=id))


@router.put("/drafts/{int:id}/definition", auth=EDITORS)
def set_draft_definition(request: HttpRequest, id: int, given: DraftDefinition) -> DraftDocument:
    draft = get_object_or_404(Draft, pk=id)
    use_definition(draft, get_object_or_404(DefinitionVersion, pk=given.definition))
    return _document(draft)


@router.post("/drafts/{int:id}/next", auth=REVIEWERS)
def next_draft_items(request: HttpRequest, id: int, count: int = 1) -> DraftItems:
    """Up to 20 questions in random order, held for you. Asking again gives the same ones."""
    draft = continued(get_object_or_404(Draft, pk=id), actor(request))
    places = queue.claim(draft, actor(request), max(count, 1))
    asker, cases = asker_of(draft), draft.dataset.cases_at({position for position, _ in places})
    items = []
    for position, question in places:
        asked = asker.asked(cases[position], question)
        items.append(DraftItem(position, question, asked.wording, asked.options, cases[position].input))
    return DraftItems(items)


@router.post("/drafts/{int:id}/labels", auth=REVIEWERS)
def give_labels(request: HttpRequest, id: int, given: DraftLabels) -> DraftDocument:
    """Up to 1,000, all or none. A null label says that nobody can tell."""
    require(given.origin != Origin.IN_ORDER, "origin", "Only the server can say that a case came in order.")
    draft, person = continued(get_object_or_404(Draft, pk=id), actor(request)), actor(request)
    held = set(draft.holds.filter(person=person).values_list("position", flat=True))
    by_origin: dict[Origin, list[Given]] = {}
    for each in given.labels:
        origin = Origin.IN_ORDER if each.position in held else Origin.BY_HAND
        origin = given.origin or (Origin.DISPUTED if given.prompted_by else origin)
        label = None if each.label is None else as_text(each.label)
        by_origin.setdefault(origin, []).append(Given(each.position, label, each.question, each.note))
    with transaction.atomic():
        for origin, labels in by_origin.items():
            record(draft, person, labels, origin, given.prompted_by)
    return _document(draft)


@router.get("/drafts/{int:id}/changes")
def list_changes(request: HttpRequest, id: int, page: int = 1) -> ChangePage:
    """Who changed what, oldest first."""
    rows = get_object_or_404(Draft, pk=id).changes.order_by("pk").values(*ChangeDocument.__struct_fields__)
    shown = Paginator(rows, PAGE_SIZE).get_page(page)
    return ChangePage([ChangeDocument(**row) for row in shown], shown.has_next())


@router.post("/drafts/{int:id}/publish", auth=EDITORS)
def publish_draft(request: HttpRequest, id: int) -> DraftDocument:
    """`published` is the id of the new dataset version."""
    publishing.publish(draft := get_object_or_404(Draft, pk=id), actor(request))
    return _document(draft)


@router.delete("/drafts/{int:id}", auth=EDITORS, response={204: None})
def discard_draft(request: HttpRequest, id: int) -> None:
    with (draft := get_object_or_404(Draft, pk=id)).locked():
        draft.delete()


def _document(draft: Draft) -> DraftDocument:
    progress = queue.progress(draft) if draft.base else None
    return DraftDocument(
        draft.pk, draft.base_id, draft.published_id, draft.definition_id, draft.changes.count(), progress
    )
