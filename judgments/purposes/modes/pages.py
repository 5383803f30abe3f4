from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from judgments.accounts.access import actor, requires
from judgments.accounts.buttons import button, refusal_as_notice
from judgments.accounts.models import Role
from judgments.core.decisions import Mode
from judgments.core.typed_text import whole_number
from judgments.purposes.gate.assessment import Gate, assess_gate
from judgments.purposes.gate.documents import gate_document
from judgments.purposes.lookup import purpose_at
from judgments.purposes.models import Purpose
from judgments.purposes.modes import changes
from judgments.purposes.modes.evidence import evidence_file
from judgments.purposes.watch.pages import terms_in
from judgments.purposes.watch.reviewed import promise
from judgments.purposes.watch.starting import next_watch

PAGE_SIZE = 50


@requires(Role.ADMIN)
def enforce(request: HttpRequest, pk: int) -> HttpResponse:
    purpose = purpose_at(pk)
    if request.method == "POST":
        with refusal_as_notice(request):
            changes.sign_off(purpose, signature_in(request))
            messages.success(request, "Signed off. Applications enforce from their next policy refresh.")
            return redirect(purpose)
    gate = assess_gate(purpose)
    context = signing_context(request, purpose, gate) | {"evidence": gate_document(gate)}
    return render(request, "purposes/enforce.html", context)


def signing_context(request: HttpRequest, purpose: Purpose, gate: Gate) -> dict[str, Any]:
    """For the form of a sign-off or a promotion, which only an open gate shows."""
    watch, attempt = next_watch(purpose), None if gate.blockers else gate.attempt
    return {
        "purpose": purpose,
        "gate": gate,
        "watch": watch,
        "promise": attempt and promise(attempt, watch.weekly_reviews),
        "checklist": changes.CHECKLIST,
        "needs_another": attempt and changes.needs_another_signer(attempt, actor(request)),
    }


def signature_in(request: HttpRequest) -> changes.Signature:
    seen = whole_number(request.POST.get("attempt", ""))
    return changes.Signature(actor(request), request.POST.getlist("checklist"), seen, terms_in(request.POST))


@button(Role.ADMIN, back_to="enforce")
def override(request: HttpRequest, pk: int) -> HttpResponse:
    changes.override(purpose := purpose_at(pk), actor(request), request.POST.get("reason", ""))
    return redirect(purpose)


@button(Role.EDITOR, back_to="purpose")
def stop_enforcing(request: HttpRequest, pk: int, mode: str) -> None:
    changes.stop_enforcing(purpose := purpose_at(pk), actor(request), Mode(mode))
    messages.success(request, f"{purpose} is in {mode}. Applications follow at their next policy refresh.")


@requires(Role.VIEWER)
def audit_log(request: HttpRequest, pk: int) -> HttpResponse:
    purpose = purpose_at(pk)
    page = Paginator(purpose.audit_log.order_by("-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "purposes/audit_log.html", {"purpose": purpose, "page": page})


@requires(Role.VIEWER)
def evidence(request: HttpRequest, pk: int) -> HttpResponse:
    return evidence_file(purpose_at(pk))
