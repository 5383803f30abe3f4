"""The list of verdicts, a verdict's page, and what can be done from them."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from judgments.accounts.access import actor, requires
from judgments.accounts.buttons import button
from judgments.accounts.models import Role
from judgments.core.areas.requirements import evidence_sections
from judgments.core.areas.requirements.opinion import Status
from judgments.core.errors import InputError
from judgments.core.figures_as_text import dollars
from judgments.core.requirements.reliance import Action, Reliance
from judgments.core.requirements.verdict import Total, Verdict
from judgments.verdicts import work
from judgments.verdicts.attachments import as_attachments
from judgments.verdicts.files import as_imported, exported, import_upload
from judgments.verdicts.models import StoredVerdict
from judgments.verdicts.rosters import JudgeForm, newest_rosters, roster_page

PAGE_SIZE = 25
# What needs attention comes first.
URGENCY = [Status.FAIL, Status.ERROR, Status.ABSTAIN, Status.PASS, Status.NOT_APPLICABLE]


@requires(Role.VIEWER)
def verdicts(request: HttpRequest) -> HttpResponse:
    page = Paginator(StoredVerdict.listed(), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "verdicts/list.html", {"page": page, "rosters": newest_rosters()})


@requires(Role.VIEWER)
def verdict(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(StoredVerdict, pk=pk)
    if not stored.is_done:
        return render(request, "verdicts/unfinished.html", {"stored": stored})
    context = {
        "stored": stored,
        "verdict": stored.verdict,
        "totals": _totals(stored.verdict),
        "sections": evidence_sections(stored.evidence) if stored.evidence else [],
    }
    return render(request, "verdicts/verdict.html", context | _members_and_replies(stored.verdict))


def _members_and_replies(verdict: Verdict) -> dict[str, Any]:
    """A call that answered one requirement is shown with it; any other is shown once, and linked to."""
    pointers = Counter(id for member in verdict.members for id in member.invocation_ids)
    own = {call.id: call for call in verdict.invocations if pointers[call.id] == 1}
    not_asked = verdict.not_asked
    rows = [
        {
            "member": member,
            "not_asked": not_asked.get(member.requirement.id),
            "checks": member.judgment.checks.items(),
            "own": [own[id] for id in member.invocation_ids if id in own],
            "shared": any(pointers[id] > 1 for id in member.invocation_ids),
        }
        for member in sorted(verdict.members, key=lambda member: URGENCY.index(member.judgment.status))
    ]
    return {"rows": rows, "shared": [call for call in verdict.invocations if call.id not in own]}


def _totals(verdict: Verdict) -> list[tuple[str, Total, str]]:
    usage = verdict.usage
    tokens = {"Tokens in": usage["input_tokens"], "Tokens out": usage["output_tokens"]}
    rows = [
        (title, total, "unknown" if total.value is None else f"{total.value:,}")
        for title, total in tokens.items()
    ]
    return [*rows, ("Cost", usage["cost_usd"], dollars(usage["cost_usd"].value))]


@requires(Role.VIEWER)
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(StoredVerdict.listed(), pk=pk)
    if not stored.is_active:
        return HttpResponseClientRefresh()
    return render(request, "verdicts/progress.html", {"stored": stored})


@requires(Role.VIEWER)
def export(request: HttpRequest, pk: int) -> HttpResponse:
    return exported(get_object_or_404(StoredVerdict, pk=pk))


@requires(Role.VIEWER)
def original(request: HttpRequest, pk: int) -> HttpResponse:
    return as_imported(get_object_or_404(StoredVerdict, pk=pk))


@button(Role.REVIEWER, back_to="verdict")
def decide_reliance(request: HttpRequest, pk: int) -> None:
    stored = get_object_or_404(StoredVerdict, pk=pk)
    if (action := request.POST.get("action", "")) not in list(Action):
        raise InputError(f"Choose one of {', '.join(Action)}.")
    stored.add_reliance(Reliance(Action(action), request.POST.get("reason", ""), actor(request)))


@button(Role.EDITOR, back_to="verdict")
def cancel(request: HttpRequest, pk: int) -> None:
    work.cancel(get_object_or_404(StoredVerdict, pk=pk))


@button(Role.EDITOR, back_to="verdict")
def again(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(StoredVerdict, pk=pk)
    try:
        return redirect(work.open_again(stored, actor(request)))
    except InputError as error:
        if stored.definition is None:
            raise
        offer = {"problems": error.problems, "attachments": as_attachments(stored.evidence)}
        return roster_page(request, stored.definition, JudgeForm(), **offer)


@button(Role.EDITOR, back_to="verdict")
def replay(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(work.replay(get_object_or_404(StoredVerdict, pk=pk), actor(request)))


@button(Role.ADMIN, back_to="verdict")
def delete(request: HttpRequest, pk: int) -> None:
    stored = get_object_or_404(StoredVerdict, pk=pk)
    work.delete(stored, actor(request))
    copies = StoredVerdict.objects.filter(evidence_json=stored.evidence_json).values_list("pk", flat=True)
    if stored.evidence and copies:
        messages.warning(request, f"The same evidence is still in verdict {', '.join(map(str, copies))}.")


@requires(Role.EDITOR)
def import_record(request: HttpRequest) -> HttpResponse:
    problems = []
    if upload := request.FILES.get("file"):
        try:
            return redirect(import_upload(upload, actor(request)))
        except InputError as error:
            problems = error.problems
    return render(request, "verdicts/import.html", {"problems": problems})
