from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from judgments.accounts.access import actor, posted_by, requires
from judgments.accounts.buttons import refusal_as_notice
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.core.figures_as_text import counted
from judgments.core.typed_text import whole_number
from judgments.purposes import audit
from judgments.purposes.erasing.inputs import erase_inputs
from judgments.purposes.erasing.purposes import delete_purpose
from judgments.purposes.erasing.uploads import delete_upload, newest_uploads
from judgments.purposes.lookup import purpose_at
from judgments.purposes.models import AuditEvent, Purpose, Upload

PAGE_SIZE = 20


@requires(Role.ADMIN)
def take_data_out(request: HttpRequest) -> HttpResponse:
    """A POST erases inputs. `?purpose=`, `?ids=` and `?tasks=` fill in the form."""
    given = request.POST or request.GET
    chosen = whole_number(given.get("purpose", ""))
    if request.method == "POST":
        ids, tasks = (
            [line.strip() for line in given.get(name, "").splitlines() if line.strip()]
            for name in ("ids", "tasks")
        )
        with refusal_as_notice(request):
            erasure = erase_inputs(actor(request), purpose_at(chosen) if chosen else None, ids, tasks)
            if erasure.not_found:
                messages.warning(request, f"Nothing is stored under {', '.join(erasure.not_found)[:500]}.")
            if erasure.records or not erasure.not_found:
                messages.success(request, f"Erased the input of {counted(erasure.records, 'record')}.")
            if erasure.unreviewed:
                messages.info(
                    request,
                    f"Reviews that were still to come, and now count as “cannot tell”: {erasure.unreviewed:,}.",
                )
            return redirect("take-data-out")
    taken_out = AuditEvent.objects.filter(action__in=audit.TAKEN_OUT)
    context = {
        "given": given,
        "chosen": chosen,
        "purposes": Purpose.objects.order_by("name").values("pk", "name"),
        "being_deleted": Purpose.with_deleted.filter(state=Purpose.State.DELETING),
        "page": Paginator(newest_uploads(), PAGE_SIZE).get_page(request.GET.get("page")),
        "events": taken_out.select_related("purpose").order_by("-pk")[:100],
    }
    return render(request, "purposes/take_data_out.html", context)


@posted_by(Role.ADMIN)
def remove_upload(request: HttpRequest, pk: int) -> HttpResponse:
    with refusal_as_notice(request):
        delete_upload(upload := get_object_or_404(Upload, pk=pk), actor(request))
        messages.success(request, f"{upload} is {_done(upload.state)}.")
    return redirect("take-data-out")


@posted_by(Role.ADMIN)
def remove_purpose(request: HttpRequest) -> HttpResponse:
    """Its name is typed, not picked, so that no slip of the mouse deletes one."""
    with refusal_as_notice(request):
        name = request.POST.get("name", "").replace("\0", "")
        if not (purpose := Purpose.objects.filter(name=name).first()):
            raise InputError(f"There is no purpose called “{name[:200]}”.")
        delete_purpose(purpose, actor(request))
        messages.success(request, f"{purpose} is {_done(purpose.state)}.")
    return redirect("take-data-out")


def _done(state: str) -> str:
    return "deleted" if state == "deleted" else "being deleted, which goes on if you close this page"
