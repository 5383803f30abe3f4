from typing import Any, Self

from django.db import models
from django.urls import reverse

from judgments.core.errors import InputError, Problem
from judgments.core.sizes import MAX_NAME_CHARACTERS, is_name
from judgments.core.thresholds import Thresholds
from judgments.definitions.models import DefinitionVersion
from judgments.storage import save_as_next_version


class PolicyVersion(models.Model):
    """Immutable: thresholds and a fallback, for one definition version and served model."""

    name = models.TextField()
    number = models.PositiveIntegerField()
    definition = models.ForeignKey(DefinitionVersion, on_delete=models.PROTECT)
    # The kind of item that the thresholds were chosen for.
    kind = models.TextField()
    served_model = models.TextField()
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    minimum = models.FloatField(null=True)
    fallback = models.TextField()
    is_certified = models.BooleanField()
    # True if the evidence came from synthetic, replayed or example data.
    is_stand_in = models.BooleanField()
    # A snapshot, so that the policy outlives its run: "run", "dataset_sha256", "score_histogram" (20 counts)...
    evidence = models.JSONField()
    created_by = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_policy_version")]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("policy", args=[self.pk])

    @classmethod
    def store(cls, name: str, **fields: Any) -> Self:
        """The next version under this name."""
        if not is_name(name := name.strip()):
            raise InputError(
                Problem(f"A policy needs a name of up to {MAX_NAME_CHARACTERS} characters.", field="name")
            )
        return save_as_next_version(cls(name=name, **fields), cls.objects.filter(name=name))

    @property
    def in_words(self) -> str:
        is_closed = any(kind.no_at_low for kind in self.definition.area.kinds if kind.name == self.kind)
        return self.thresholds.in_words(no_at_low=is_closed)

    def described(self) -> dict[str, Any]:
        return {
            "id": self.pk,
            "name": self.name,
            "version": self.number,
            "definition": self.definition_id,
            "kind": self.kind,
            "served_model": self.served_model or None,
            "thresholds": {"low": self.low, "high": self.high, "minimum": self.minimum},
            "fallback": self.fallback,
            "certified": self.is_certified,
            "stand_in": self.is_stand_in,
            "evidence": self.evidence,
            "created_by": self.created_by,
            "created_at": self.created_at,
        }

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.low, self.high, self.minimum)
