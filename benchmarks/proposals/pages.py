from functools import partial

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from benchmarks.datasets.columns import listed
from benchmarks.datasets.models import DatasetVersion
from benchmarks.proposals.earlier import earlier_definition, with_new_labels
from benchmarks.proposals.labels import check_labels, propose_definition
from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError
from judgments.definitions.choosing import built_in_area
from judgments.definitions.editor import Editor


@requires(Role.EDITOR)
def new_definition(request: HttpRequest) -> HttpResponse:
    if dataset_id := request.GET.get("dataset"):
        if not dataset_id.isdecimal():
            raise Http404("There is no such dataset.")
        editor = _for_dataset(request, get_object_or_404(DatasetVersion, pk=dataset_id))
    elif area_name := request.GET.get("area"):
        area = built_in_area(area_name)
        lead = "Change the wording or the settings. Whatever you leave out keeps the area's default."
        editor = Editor(f"Your copy of “{area.title}”", lead, area.definition, area.name)
    else:
        editor = Editor("New definition", "Write down what a backend is asked about each case.")
    return editor.respond(request)


def _for_dataset(request: HttpRequest, dataset: DatasetVersion) -> Editor:
    editor = Editor(
        f"Questions for {dataset.name}",
        "Write down what a backend is asked about each case.",
        default_name=dataset.name,
        button="Save and choose backends",
        check=partial(check_labels, dataset),
        next_page=lambda version: reverse("new-run", query={"dataset": dataset.pk, "definition": version.pk}),
    )
    if earlier := earlier_definition(dataset):
        editor.start, added = with_new_labels(earlier.definition, dataset)
        editor.lead = f"This is your wording from {earlier}. Save it as it is, or change it first."
        if added:
            editor.lead += f" New labels were added as options: {listed(added)}."
        return editor
    if dataset.area == CUSTOM and not dataset.labels:
        editor.lead = (
            "This dataset has no labels, so write the question and its options yourself. "
            "After a run, you label only the cases that count."
        )
        return editor
    try:
        editor.start = propose_definition(dataset)
    except InputError as error:
        if not request.POST:
            messages.warning(request, str(error))
    else:
        editor.lead = (
            "The answers come from your labels and the wording is a guess. "
            "Save it as it is, or first say what you really ask."
            if dataset.area == CUSTOM
            else "These cases belong to a built-in area. Save its definition as it is, or change it first."
        )
    return editor
