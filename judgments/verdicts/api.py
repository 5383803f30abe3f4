from typing import Annotated, Any, Literal

import msgspec
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Router, Schema, UploadedFile

from judgments.accounts.access import ADMINS, EDITORS, REVIEWERS, actor
from judgments.backends.resolve import offered_spec
from judgments.core.areas.requirements.roster import Requirement, RosterMode, UnjudgedLine
from judgments.core.requirements.document import (
    ParsedDocument,
    definition_from_markdown,
    not_judged_in,
    parse_document,
)
from judgments.core.requirements.reliance import Action, Reliance
from judgments.core.requirements.verdict import Jury
from judgments.definitions.models import DefinitionVersion
from judgments.verdicts import pages, work
from judgments.verdicts.files import as_imported, exported, import_upload
from judgments.verdicts.models import StoredVerdict
from judgments.verdicts.rosters import DEFAULTS, settings_of
from judgments.verdicts.summary import VerdictSummary, summarise

router = Router(tags=["verdicts"])

Text = Annotated[str, Field(min_length=1)]


class Document(Schema):
    document: Text = Field(description="Markdown with RFC 2119 rules or EARS criteria.")


class NewRoster(Document):
    name: str = Field(max_length=100, pattern=r"^[^\x00-\x1f]+$")
    only: list[Text] | None = Field(None, description="The ids to judge; all by default.")
    mode: RosterMode = DEFAULTS.mode
    pass_at: float = DEFAULTS.pass_at
    fail_at: float = DEFAULTS.fail_at


class NewVerdict(Schema):
    definition: int
    evidence: Any = Field(None, description="Text, any JSON, or a map with one entry for each requirement.")
    backends: list[Text]
    rule: Text | None = Field(None, description="For several backends: cascade, or a panel's voting rule.")
    weights: list[float] = []


class NewReliance(Schema):
    action: Literal["RELY", "ABSTAIN", "ESCALATE"]
    reason: Text


class StoredRoster(msgspec.Struct):
    definition: int
    name: str
    version: int
    roster: list[Requirement]
    not_judged: list[UnjudgedLine]


class VerdictPage(msgspec.Struct):
    verdicts: list[VerdictSummary]
    page: int
    pages: int


@router.post("/requirements/parse")
def parse(request: HttpRequest, body: Document) -> ParsedDocument:
    """What a document holds, or 422 with its problems by line. Nothing is stored."""
    return parse_document(body.document)


@router.post("/requirements", auth=EDITORS, response={201: Any})
def store_requirements(request: HttpRequest, body: NewRoster) -> StoredRoster:
    """Store a roster as a definition version."""
    definition = definition_from_markdown(body.document, **body.model_dump(exclude={"document"}))
    version = DefinitionVersion.store(definition)
    unjudged = not_judged_in(settings := settings_of(version))
    return StoredRoster(version.pk, version.name, version.number, settings.roster, unjudged)


@router.get("/verdicts")
def list_verdicts(request: HttpRequest, page: int = 1) -> VerdictPage:
    found = Paginator(StoredVerdict.listed(), pages.PAGE_SIZE).get_page(page)
    return VerdictPage(list(map(summarise, found)), found.number, found.paginator.num_pages)


@router.post("/verdicts", auth=EDITORS, response={202: Any})
def ask_for_verdict(request: HttpRequest, body: NewVerdict) -> VerdictSummary:
    """A worker does the judging: poll the verdict until its `state` is no longer waiting or judging."""
    jury = Jury.of([offered_spec(name) for name in body.backends], body.rule, body.weights)
    version = get_object_or_404(DefinitionVersion, pk=body.definition)
    return summarise(work.open_verdict(version, body.evidence, jury, actor(request)))


@router.post("/verdicts/import", auth=EDITORS, response={201: Any})
def import_verdict(request: HttpRequest, file: File[UploadedFile]) -> VerdictSummary:
    """Import one of Agent Eval's V6 records."""
    return summarise(import_upload(file, actor(request)))


@router.get("/verdicts/{int:pk}")
def read_verdict(request: HttpRequest, pk: int) -> VerdictSummary:
    return summarise(_stored(pk))


@router.delete("/verdicts/{int:pk}", auth=ADMINS, response={204: None})
def delete_verdict(request: HttpRequest, pk: int) -> None:
    """Remove its evidence, replies and decisions. Its `state` is then deleted, and its `note` says by whom."""
    work.delete(_stored(pk), actor(request))


@router.get("/verdicts/{int:pk}/export")
def export_verdict(request: HttpRequest, pk: int) -> HttpResponse:
    """The whole record: evidence, attempts, raw replies and every reliance decision."""
    return exported(_stored(pk))


@router.get("/verdicts/{int:pk}/original")
def imported_original(request: HttpRequest, pk: int) -> HttpResponse:
    return as_imported(_stored(pk))


@router.post("/verdicts/{int:pk}/reliance", auth=REVIEWERS, response={201: Any})
def decide_reliance(request: HttpRequest, pk: int, body: NewReliance) -> VerdictSummary:
    """Add a decision. Earlier ones, and the conclusion, stay as they are."""
    stored = _stored(pk)
    stored.add_reliance(Reliance(Action(body.action), body.reason, actor(request)))
    return summarise(stored)


@router.post("/verdicts/{int:pk}/cancel", auth=EDITORS)
def cancel_verdict(request: HttpRequest, pk: int) -> VerdictSummary:
    stored = _stored(pk)
    work.cancel(stored)
    return summarise(stored)


@router.post("/verdicts/{int:pk}/again", auth=EDITORS, response={202: Any})
def judge_again(request: HttpRequest, pk: int) -> VerdictSummary:
    """A new verdict from the same backends, as they are saved now, on the same evidence."""
    return summarise(work.open_again(_stored(pk), actor(request)))


@router.post("/verdicts/{int:pk}/replay", auth=EDITORS, response={201: Any})
def replay_verdict(request: HttpRequest, pk: int) -> VerdictSummary:
    """A new verdict from this one's archived replies. Nothing is called."""
    return summarise(work.replay(_stored(pk), actor(request)))


def _stored(pk: int) -> StoredVerdict:
    return get_object_or_404(StoredVerdict, pk=pk)
