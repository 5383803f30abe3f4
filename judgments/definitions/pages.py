"""The list of definitions, and the page of one."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from judgments.accounts.access import posted_by, requires
from judgments.accounts.buttons import button
from judgments.accounts.models import Role
from judgments.core.areas import BUILT_IN
from judgments.core.areas.base import Area, Section
from judgments.core.cases import NO, YES
from judgments.core.definition_files import as_yaml
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError
from judgments.core.files.documents import write_yaml
from judgments.core.questions import Choice, Question, YesNo
from judgments.definitions import trial, versions
from judgments.definitions.choosing import built_in_area
from judgments.definitions.models import DefinitionVersion

PAGE_SIZE = 25
LIKELIEST_SHOWN = 5


@requires(Role.VIEWER)
def definitions(request: HttpRequest) -> HttpResponse:
    page = Paginator(versions.latest_versions(), PAGE_SIZE).get_page(request.GET.get("page"))
    areas = [built_in_area(name) for name in BUILT_IN]
    return render(request, "definitions/list.html", {"page": page, "areas": areas})


@requires(Role.VIEWER)
def definition(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(DefinitionVersion, pk=pk)
    siblings = versions.versions_of(version)
    against = request.GET.get("against", "")
    other = get_object_or_404(siblings, number=against) if against.isdecimal() else versions.previous(version)
    page = Paginator(siblings.defer("content"), PAGE_SIZE).get_page(request.GET.get("page"))
    context: dict[str, Any] = {"version": version, "page": page}
    if other and other != version:
        old, new = sorted([other, version], key=lambda each: each.number)
        changes = versions.diff(old, new).split("\n", 2)[-1]
        context["changes"] = [Section(f"From version {old.number} to {new.number}", "diff", changes)]
    return render(request, "definitions/detail.html", context | _described(version.area))


@requires(Role.VIEWER)
def download(request: HttpRequest, pk: int) -> HttpResponse:
    text = as_yaml(get_object_or_404(DefinitionVersion, pk=pk).definition)
    headers = {"Content-Disposition": 'attachment; filename="definition.yaml"'}
    return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=headers)


@requires(Role.VIEWER)
def built_in(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "definitions/detail.html", _described(built_in_area(name)))


@posted_by(Role.EDITOR)
def try_definition(request: HttpRequest, pk: int) -> HttpResponse:
    return _try(request, get_object_or_404(DefinitionVersion, pk=pk).area)


@posted_by(Role.EDITOR)
def try_built_in(request: HttpRequest, name: str) -> HttpResponse:
    return _try(request, built_in_area(name))


@button(Role.EDITOR, back_to="definition")
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(DefinitionVersion, pk=pk)
    versions.delete(version)
    messages.success(request, f"Deleted {version}.")
    return redirect(versions.versions_of(version).first() or "definitions")


def _described(area: Area) -> dict[str, Any]:
    allow = {kind.name: kind.allow for kind in area.kinds}
    return {
        "area": area,
        "is_built_in": area.name in BUILT_IN,
        "definition": area.definition,
        "questions": [
            {"name": name, "allow": allow.get(name), **_question(question)}
            for name, question in area.definition.questions.items()
        ],
        "yaml": as_yaml(area.definition),
        "settings": write_yaml(area.definition.settings),
        "backends": trial.backends_to_try(),
    }


def _question(question: Question) -> dict[str, Any]:
    if isinstance(question, YesNo):
        criteria = question.criteria or {}
        described = [(YES, criteria.get("true")), (NO, criteria.get("false"))] if criteria else []
        type_name = "Yes or no"
    elif isinstance(question, Choice):
        type_name, described = f"One of {len(question.options)} options", list(question.criteria.items())
    else:
        type_name = f"A scale of {len(question.options)} levels"
        described = list(zip(question.options, question.criteria, strict=True))
    return {"type": type_name, "instructions": question.instructions, "criteria": described}


def _try(request: HttpRequest, area: Area) -> HttpResponse:
    try:
        given = trial.typed_input(request.POST.get("input", ""))
        tried = trial.try_case(area, request.POST.get("backend", ""), given)
    except InputError as error:
        return render(request, "parts/problems.html", {"problems": error.problems})
    likeliest = {
        name: sorted(answer.probabilities.items(), key=lambda pair: -pair[1])[:LIKELIEST_SHOWN]
        for reply in tried.replies.values()
        for name, answer in reply.answers.items()
        if answer.probabilities
    }
    context = {
        "trial": tried,
        "rows": [(item, likeliest.get(item.key)) for item in tried.items],
        "lacks_a_score": area.name == CUSTOM
        and any(item.answer and item.score is None for item in tried.items),
        "replies": tried.replies.values(),
    }
    return render(request, "definitions/trial.html", context)
