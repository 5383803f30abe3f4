import struct
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import msgspec
from django.db import models, transaction
from django.urls import reverse

from judgments.core.errors import require
from judgments.core.sizes import MAX_NAME_CHARACTERS, is_name
from judgments.core.structures import filled_from
from judgments.core.thresholds import Thresholds
from judgments.definitions.models import DefinitionVersion
from judgments.policies.evidence import Evidence
from judgments.storage import save_as_next_version

_FINGERPRINT = struct.Struct("<q")


class SavedPolicy(msgspec.Struct):
    id: int
    name: str
    version: int
    definition: int
    kind: str
    served_model: str | None
    # "low", "high" and "minimum".
    thresholds: dict[str, float | None]
    # Each named class's least score, or null where it is never automated.
    by_class: dict[str, float | None]
    fallback: str
    certified: bool
    stand_in: bool
    evidence: Evidence
    created_by: str
    created_at: datetime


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
    by_class = models.JSONField(default=list)
    fallback = models.TextField()
    is_certified = models.BooleanField()
    # True if the evidence came from synthetic, replayed or example data.
    is_stand_in = models.BooleanField()
    # A snapshot, so that the policy outlives its run. `grounds` reads it.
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
    def store(
        cls, name: str, fingerprints: Iterable[int] = (), weights: bytes | None = None, **fields: Any
    ) -> Self:
        """The next version under this name, with the fingerprints of the inputs that it was measured on."""
        name = name.strip()
        require(is_name(name), "name", f"A policy needs a name of up to {MAX_NAME_CHARACTERS} characters.")
        packed = b"".join(map(_FINGERPRINT.pack, set(fingerprints)))
        with transaction.atomic():
            policy = save_as_next_version(cls(name=name, **fields), cls.objects.filter(name=name))
            MeasuredInputs.objects.create(policy=policy, fingerprints=packed)
            if weights:
                PolicyWeights.objects.create(policy=policy, content=weights)
        return policy

    @cached_property
    def is_trained(self) -> bool:
        """Whether it carries its own model, for the backend `trained`."""
        return PolicyWeights.objects.filter(policy=self).exists()

    @cached_property
    def measured_inputs(self) -> frozenset[int]:
        """`Area.fingerprint` of each input of its run. Such an input is no fresh evidence for the policy."""
        packed = MeasuredInputs.objects.filter(policy=self).values_list("fingerprints", flat=True).first()
        return frozenset(each for [each] in _FINGERPRINT.iter_unpack(packed or b""))

    @property
    def options(self) -> list[str]:
        """Those of its question, if that is a choice or a score."""
        return list(getattr(self.definition.definition.questions.get(self.kind), "options", []))

    @property
    def in_words(self) -> str:
        is_closed = any(kind.no_at_low for kind in self.definition.area.kinds if kind.name == self.kind)
        return self.thresholds.in_words(no_at_low=is_closed)

    @cached_property
    def grounds(self) -> Evidence:
        return msgspec.convert(self.evidence, Evidence)

    def described(self) -> SavedPolicy:
        return filled_from(
            self,
            SavedPolicy,
            version=self.number,
            definition=self.definition_id,
            served_model=self.served_model or None,
            thresholds=self.thresholds.cuts,
            by_class=dict(self.by_class),
            certified=self.is_certified,
            stand_in=self.is_stand_in,
            evidence=self.grounds,
        )

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.low, self.high, self.minimum, tuple(map(tuple, self.by_class)))


class MeasuredInputs(models.Model):
    """Apart from its policy, which is loaded far more often. Eight bytes an input."""

    policy = models.OneToOneField(PolicyVersion, on_delete=models.CASCADE, primary_key=True)
    fingerprints = models.BinaryField()


class PolicyWeights(models.Model):
    """The trained model that a policy's `served_model` names, as `Weights.encode` wrote it."""

    policy = models.OneToOneField(PolicyVersion, on_delete=models.CASCADE, primary_key=True)
    content = models.BinaryField()
