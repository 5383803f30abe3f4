import hashlib
from functools import cached_property
from typing import Self

import msgspec
from django.db import models
from django.urls import reverse

from judgments.core.areas import area_of
from judgments.core.areas.base import Area
from judgments.core.definitions import Definition
from judgments.storage import save_as_next_version


class DeletedVersion(models.Model):
    """Keeps a number from being given out again: an export or a record may still name it."""

    name = models.TextField()
    number = models.PositiveIntegerField()


class DefinitionVersion(models.Model):
    """Immutable. Versions of one definition share its name."""

    name = models.TextField()
    number = models.PositiveIntegerField()
    # JSON kept as text: a JSON column would reorder the options, and their order is part of the question.
    content = models.TextField()
    sha256 = models.CharField(max_length=64)
    is_example = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_definition_version")]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("definition", args=[self.pk])

    @classmethod
    def store(cls, definition: Definition, *, is_example: bool = False, as_latest: bool = False) -> Self:
        """A new version, unless one of that name says the same. With `as_latest`, only the latest counts."""
        area_of(definition)
        version = cls.draft(definition)
        version.sha256, version.is_example = hashlib.sha256(version.content.encode()).hexdigest(), is_example
        siblings = cls.objects.filter(name=definition.name).order_by("-number")
        is_twin = models.Q(sha256=version.sha256)
        if as_latest:
            is_twin &= models.Q(number=models.Subquery(siblings.values("number")[:1]))
        deleted = DeletedVersion.objects.filter(name=definition.name).values_list("number", flat=True)
        return save_as_next_version(version, siblings, unless=is_twin, after=max(deleted, default=0))

    @classmethod
    def draft(cls, definition: Definition) -> Self:
        """For checking a definition against cases before it is stored."""
        return cls(name=definition.name, content=msgspec.json.encode(definition).decode())

    @cached_property
    def definition(self) -> Definition:
        return msgspec.json.decode(self.content, type=Definition)

    @cached_property
    def area(self) -> Area:
        return area_of(self.definition)
