from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from judgments.accounts.access import posted_by, requires
from judgments.accounts.models import Role
from judgments.backends.connection_check import check_connection
from judgments.backends.forms import BackendForm
from judgments.backends.models import SavedBackend
from judgments.backends.presets import PRESETS


@requires(Role.VIEWER)
def list_backends(request: HttpRequest) -> HttpResponse:
    return render(request, "backends/list.html", {"backends": SavedBackend.objects.all(), "presets": PRESETS})


@requires(Role.ADMIN)
def add_backend(request: HttpRequest) -> HttpResponse:
    preset = PRESETS.get(request.GET.get("preset", ""))
    return _fill_in(request, BackendForm(request.POST or None, initial=preset.fields if preset else None))


@requires(Role.ADMIN)
def edit_backend(request: HttpRequest, pk: int) -> HttpResponse:
    return _fill_in(request, BackendForm(request.POST or None, instance=get_object_or_404(SavedBackend, pk=pk)))


@posted_by(Role.ADMIN)
def delete_backend(request: HttpRequest, pk: int) -> HttpResponse:
    saved = get_object_or_404(SavedBackend, pk=pk)
    saved.delete()
    messages.success(request, f"Deleted {saved.name}. Its runs keep their results.")
    return redirect("backends")


@posted_by(Role.ADMIN)
def check_backend(request: HttpRequest, pk: int) -> HttpResponse:
    check = check_connection(get_object_or_404(SavedBackend, pk=pk))
    return render(request, "backends/connection_check.html", {"check": check})


@sensitive_post_parameters("key")
def _fill_in(request: HttpRequest, form: BackendForm) -> HttpResponse:
    # Validation writes what was typed into the form's instance, so the stored backend is read apart.
    stored = SavedBackend.objects.filter(pk=form.instance.pk).first()
    if not form.is_valid():
        return render(request, "backends/form.html", {"form": form, "stored": stored})
    saved = form.save()
    if stored and stored.has_key and not saved.has_key and stored.url != saved.url:
        messages.warning(request, f"Saved {saved.name}. Its address changed, so its key was dropped.")
    else:
        messages.success(request, f"Saved {saved.name}.")
    return redirect("backends")
