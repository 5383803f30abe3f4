"""The definition or area that a user has named."""

from django.http import Http404

from judgments.core.areas import BUILT_IN, default_area
from judgments.core.areas.base import Area
from judgments.core.errors import InputError, Problem
from judgments.definitions.models import DefinitionVersion


def chosen_definition(choice: str) -> DefinitionVersion:
    """A definition version by its id, or a built-in area's own by the area's name."""
    if choice in BUILT_IN:
        return DefinitionVersion.store(BUILT_IN[choice].default_definition())
    if choice.isdecimal() and (version := DefinitionVersion.objects.filter(pk=int(choice)).first()):
        return version
    remedy = f"Give the id of a version, or one of {', '.join(BUILT_IN)}."
    raise InputError(Problem(f"There is no definition “{choice}”.", remedy, field="definition"))


def built_in_area(name: str) -> Area:
    if (area := default_area(name)) is None:
        raise Http404("There is no such area.")
    return area
