from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from judgments.accounts.access import actor, requires
from judgments.accounts.buttons import button
from judgments.accounts.models import Role
from judgments.purposes.challenger import naming, promoting
from judgments.purposes.challenger.cost import cost_of
from judgments.purposes.challenger.documents import challenger_document
from judgments.purposes.challenger.forms import BackendForm, other_records
from judgments.purposes.challenger.standing import assess_challenger
from judgments.purposes.lookup import purpose_at
from judgments.purposes.models import Challenger, Purpose
from judgments.purposes.modes.pages import signature_in, signing_context
from judgments.purposes.watch.events import halting_alerts


@requires(Role.VIEWER)
def challenger_page(request: HttpRequest, pk: int) -> HttpResponse:
    """With `?policy=&backend=` it shows what that challenger would cost."""
    purpose = purpose_at(pk)
    context: dict[str, Any] = {"purpose": purpose, "handover": promoting.handover_of(purpose)}
    if purpose.challenger:
        context |= _trial(request, purpose, purpose.challenger)
    elif request.user.can_edit:  # type: ignore[union-attr]
        form = BackendForm(purpose, request.GET if "backend" in request.GET else None)
        plan = form.plan()
        context |= {"form": form, "plan": plan, "cost": plan and cost_of(purpose, plan)}
        context["offers"] = [(each, cost_of(purpose, each)) for each in other_records(purpose)]
    return render(request, "purposes/challenger/page.html", context)


def _trial(request: HttpRequest, purpose: Purpose, challenger: Challenger) -> dict[str, Any]:
    gate = assess_challenger(purpose, challenger)
    document = challenger_document(purpose, challenger, gate)
    return signing_context(request, purpose, gate) | {
        "is_halted": halting_alerts(purpose).exists(),
        "challenger": challenger,
        "trial": document,
        "evidence": document.gate,
    }


@button(Role.EDITOR, back_to="challenger")
def name(request: HttpRequest, pk: int) -> None:
    purpose, given = purpose_at(pk), request.POST
    if "version" in given:
        entry = naming.Entry(version=given["version"], served_model=given.get("model", ""))
        naming.name_challenger(purpose, entry, actor(request))
    elif (form := BackendForm(purpose, given)).is_valid():
        naming.name_challenger(purpose, form.entry, actor(request))
    else:
        messages.error(request, "Choose a policy and a backend.")


@button(Role.EDITOR, back_to="challenger")
def resume(request: HttpRequest, pk: int) -> None:
    naming.resume(purpose_at(pk))


@button(Role.EDITOR, back_to="challenger")
def withdraw(request: HttpRequest, pk: int) -> None:
    naming.withdraw(purpose_at(pk), actor(request))
    messages.success(request, "The challenger is withdrawn. Naming it again takes up its reviews.")


@button(Role.ADMIN, back_to="challenger")
def promote(request: HttpRequest, pk: int) -> None:
    promoting.promote(purpose_at(pk), signature_in(request))
    messages.success(request, "Promoted. Applications follow from their next policy refresh.")


@button(Role.EDITOR, back_to="challenger")
def end_handover(request: HttpRequest, pk: int) -> None:
    promoting.end_handover(purpose_at(pk), actor(request))
    messages.success(request, "The handover has ended. Only the promoted model is enforced.")
