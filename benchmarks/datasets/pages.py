"""The list of datasets, a dataset's own page, one of its cases, deleting it, and making one from reviews."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from benchmarks.datasets.browsing import CaseFilters, sent_state
from benchmarks.datasets.checks import checks, conclusion
from benchmarks.datasets.deleting import being_deleted, delete_version, dependents
from benchmarks.datasets.from_reviews import dataset_from_reviews
from benchmarks.datasets.models import DatasetVersion
from judgments.accounts.access import requires
from judgments.accounts.buttons import button
from judgments.accounts.models import Role
from judgments.core import sizes
from judgments.core.areas import default_area
from judgments.core.errors import InputError
from judgments.definitions.models import DefinitionVersion
from judgments.purposes.lookup import purpose_at

_PAGE_SIZE = 25
_SHOWN_VERSIONS = 20


@requires(Role.VIEWER)
def datasets(request: HttpRequest) -> HttpResponse:
    newer = DatasetVersion.objects.filter(name=OuterRef("name"), number__gt=OuterRef("number"))
    latest = DatasetVersion.objects.exclude(Exists(newer)).order_by("-pk")
    context = {
        "page": Paginator(latest, _PAGE_SIZE).get_page(request.GET.get("page")),
        "max_bytes": sizes.MAX_FILE_BYTES,
        "being_deleted": being_deleted(),
    }
    return render(request, "datasets/list.html", context)


@requires(Role.VIEWER)
def dataset(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(DatasetVersion, pk=pk)
    filters = CaseFilters.model_validate(request.GET.dict() | {"unlabelled": "unlabelled" in request.GET})
    in_use = filters.model_dump(exclude_defaults=True).keys()
    pages = Paginator(filters.find(version), _PAGE_SIZE)
    if count := filters.known_count(version):
        pages.count = count
    versions = DatasetVersion.objects.filter(name=version.name).defer("summary_json").order_by("-number")
    context = {
        "dataset": version,
        "area": default_area(version.area),
        "has_definitions": DefinitionVersion.objects.exists(),
        "conclusion": conclusion(version),
        "checks": checks(version),
        "versions": list(versions[:_SHOWN_VERSIONS]),
        "labels": list(version.labels.items()),
        "scenarios": list(version.summary.scenarios.items()),
        "splits": list(version.splits.items()),
        "mapping": list(version.summary.mapping.items()),
        "filters": filters,
        # A case with several questions can hold one label more than once.
        "label_count": version.labels.get(filters.label, 0) if in_use == {"label"} else 0,
        "is_filtered": bool(in_use),
        "page": pages.get_page(request.GET.get("page")),
    }
    return render(request, "datasets/dataset.html", context)


@requires(Role.VIEWER)
def case(request: HttpRequest, pk: int, position: int) -> HttpResponse:
    version = get_object_or_404(DatasetVersion, pk=pk)
    stored = get_object_or_404(version.stored_cases(), position=position)
    area = default_area(version.area) if stored.case.input is not None else None
    context = {
        "dataset": version,
        "case": stored.case,
        "position": position,
        "sections": area.sections(stored.case.input) if area else [],
        "state": sent_state(stored.case, area),
    }
    return render(request, "datasets/case.html", context)


@requires(Role.EDITOR)
@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(DatasetVersion, pk=pk)
    try:
        if request.method == "GET":
            return render(request, "datasets/delete.html", {"dataset": version, "also": dependents(version)})
        delete_version(version)
    except InputError as error:
        return render(request, "datasets/delete.html", {"dataset": version, "problems": error.problems})
    messages.success(request, f"Deleted {version}.")
    return redirect("datasets")


@button(Role.EDITOR, back_to="reviews")
def from_reviews(request: HttpRequest, pk: int) -> HttpResponse:
    version = dataset_from_reviews(purpose_at(pk))
    messages.success(request, f"{version} holds {version.case_count:,} reviewed records.")
    return redirect(version)
