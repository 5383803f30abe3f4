import hashlib
from functools import cached_property
from typing import Self

import msgspec
from django.db import models, transaction
from django.urls import reverse

from judgments.core.areas import area_of
from judgments.core.areas.base import Area
from judgments.core.definitions import Definition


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
    def store(cls, definition: Definition, *, is_example: bool = False) -> Self:
        """A new version, unless one of that name already says the same."""
        area_of(definition)
        content = msgspec.json.encode(definition)
        sha256 = hashlib.sha256(content).hexdigest()
        with transaction.atomic():
            versions = cls.objects.filter(name=definition.name).order_by("-number")
            if same := versions.filter(sha256=sha256).first():
                return same
            latest = versions.first()
            return cls.objects.create(
                name=definition.name,
                number=latest.number + 1 if latest else 1,
                content=content.decode(),
                sha256=sha256,
                is_example=is_example,
            )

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
