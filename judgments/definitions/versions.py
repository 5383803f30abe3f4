"""The versions of a definition: finding, comparing and deleting them."""

import difflib

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from judgments.core.definition_files import as_yaml
from judgments.core.errors import InputError, Problem
from judgments.definitions.models import DefinitionVersion, DeletedVersion


def latest_versions() -> QuerySet[DefinitionVersion]:
    """One for each name, the newest first."""
    newer = DefinitionVersion.objects.filter(name=OuterRef("name"), number__gt=OuterRef("number"))
    return DefinitionVersion.objects.filter(~Exists(newer)).order_by("-pk")


def versions_of(version: DefinitionVersion) -> QuerySet[DefinitionVersion]:
    return DefinitionVersion.objects.filter(name=version.name).order_by("-number")


def previous(version: DefinitionVersion) -> DefinitionVersion | None:
    return versions_of(version).filter(number__lt=version.number).first()


def diff(old: DefinitionVersion, new: DefinitionVersion) -> str:
    before, after = (as_yaml(version.definition).splitlines() for version in (old, new))
    return "\n".join(difflib.unified_diff(before, after, str(old), str(new), lineterm=""))


@transaction.atomic
def delete(version: DefinitionVersion) -> None:
    """Refused while anything, such as a run or a policy, rests on the version."""
    for relation in DefinitionVersion._meta.related_objects:
        model = relation.field.model
        if model._base_manager.filter(**{relation.field.name: version}).exists():
            cause = f"{version} is kept, because a {model._meta.verbose_name} rests on it."
            raise InputError(Problem(cause, "Delete that first."))
    DeletedVersion.objects.create(name=version.name, number=version.number)
    version.delete()
