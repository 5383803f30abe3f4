from contextlib import suppress
from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from benchmarks.datasets.models import DatasetVersion
from benchmarks.labelling import publishing, queue
from benchmarks.labelling.drafts import continued, draft_of, use_definition
from benchmarks.labelling.models import Draft
from benchmarks.labelling.sources import InOrder, OneCase
from benchmarks.proposals.labels import check_labels, propose_definition
from judgments.accounts.access import actor, posted_by, requires, signed_in_person
from judgments.accounts.buttons import button, refusal_as_notice
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.core.typed_text import whole_number
from judgments.definitions.editor import Editor
from judgments.definitions.models import DefinitionVersion
from judgments.labelling import screen

_PAGE_SIZE = 25
_OFFERED_DEFINITIONS = 100


@button(Role.REVIEWER, back_to="dataset")
def start(request: HttpRequest, pk: int) -> HttpResponse:
    """Leads to the cases that lack a label, or to the one that is named."""
    dataset = get_object_or_404(DatasetVersion, pk=pk)
    draft = draft_of(dataset, actor(request))
    if draft.lacks_questions:
        must_write = signed_in_person(request).can_edit and not DefinitionVersion.objects.exists()
        return redirect("draft-question" if must_write else "draft", draft.pk)
    query = {}
    if "case" in request.POST:
        last = draft.changes.aggregate(last=Max("pk", default=0))["last"]
        query = {"case": request.POST["case"], "after": last}
    return redirect(reverse("draft-label", args=[draft.pk], query=query))


@requires(Role.REVIEWER)
def label(request: HttpRequest, pk: int) -> HttpResponse:
    draft = continued(get_object_or_404(Draft, pk=pk), actor(request))
    position, after = (whole_number(request.GET.get(name, "")) for name in ("case", "after"))
    if request.method != "POST":
        return render(request, "drafts/label.html", {"draft": draft, "position": position})
    source = InOrder(request, draft) if position is None else OneCase(request, draft, position, after or 0)
    return screen.answer(request, source)


@requires(Role.VIEWER)
def draft_page(request: HttpRequest, pk: int) -> HttpResponse:
    draft = get_object_or_404(Draft, pk=pk)
    page = Paginator(draft.changes.order_by("-pk"), _PAGE_SIZE).get_page(request.GET.get("page"))
    stored = draft.dataset.stored_cases().filter(position__in=[change.position for change in page])
    cases = {case.position: case for case in stored}
    context = {
        "draft": draft,
        "page": page,
        "rows": [(change, cases[change.position]) for change in page],
        "people": draft.changes.values_list("person").annotate(count=Count("pk")).order_by("-count"),
    }
    if draft.base:
        context |= {
            "outlook": publishing.outlook(draft),
            "progress": queue.progress(draft),
            "newer": draft.base.newer_versions().first(),
            "definitions": DefinitionVersion.objects.defer("content").order_by("-pk")[:_OFFERED_DEFINITIONS],
        }
    return render(request, "drafts/draft.html", context)


@requires(Role.EDITOR)
def question(request: HttpRequest, pk: int) -> HttpResponse:
    draft = continued(get_object_or_404(Draft, pk=pk), actor(request))

    def go_on_with(definition: DefinitionVersion) -> str:
        use_definition(draft, definition)
        return reverse("draft-label", args=[draft.pk])

    editor = Editor(
        f"What is asked about {draft.dataset.name}?",
        "Write the question and its options. People label by them, and backends can later be asked the same.",
        default_name=draft.dataset.name,
        button="Save and label",
        check=partial(check_labels, draft.dataset),
        next_page=go_on_with,
    )
    if draft.definition:
        editor.start = draft.definition.definition
    else:
        with suppress(InputError):
            editor.start = propose_definition(draft.dataset)
    return editor.respond(request)


@button(Role.EDITOR, back_to="draft")
def choose_definition(request: HttpRequest, pk: int) -> HttpResponse:
    draft = get_object_or_404(Draft, pk=pk)
    definition = get_object_or_404(DefinitionVersion, pk=whole_number(request.POST.get("definition", "")))
    use_definition(draft, definition)
    return redirect("draft-label", draft.pk)


@button(Role.EDITOR, back_to="draft")
def publish(request: HttpRequest, pk: int) -> HttpResponse:
    draft = get_object_or_404(Draft, pk=pk)
    version = publishing.publish(draft, actor(request))
    messages.success(request, f"Published {version}.")
    return redirect(version)


@posted_by(Role.EDITOR)
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    draft = get_object_or_404(Draft, pk=pk)
    dataset = draft.dataset
    with refusal_as_notice(request), draft.locked():
        draft.delete()
        messages.success(request, "The draft is discarded.")
    return redirect(dataset)
