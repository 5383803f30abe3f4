"""A second policy or model that is tried on a purpose's traffic, and the calls that were made to it."""

from typing import Self

import msgspec
from django.db import models
from django.utils import timezone

from judgments.core.backends.base import BackendSpec
from judgments.purposes.actions import Actions
from judgments.purposes.models.records import Record
from judgments.purposes.models.reviews import Attempt


class Challenger(models.Model):
    """Its policy, model, limits and draws are those of its attempt."""

    attempt = models.OneToOneField(Attempt, on_delete=models.PROTECT)
    # "guard", "choice" or "selection": how the application reads its answers.
    kind = models.TextField()
    # A `BackendSpec` as JSON. Empty where the application's own records give the answers.
    backend = models.TextField(default="")
    budget_ms = models.FloatField()
    # False until a backend's first answer has told the attempt's served model.
    is_model_known = models.BooleanField(default=True)
    # Why the worker has stopped, until somebody has it go on.
    trouble = models.TextField(default="")
    # Until then a worker is at it, or there is nothing to do.
    next_look_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        spec = self.spec
        return f"{self.attempt.policy} on {spec.name}" if spec else self.attempt.judged

    @classmethod
    def promoted_like(cls, attempt: Attempt) -> Self | None:
        """The promotion that brought in this attempt's version and model, if one did."""
        return cls.objects.filter(attempt__in=attempt.alike(), attempt__is_on_trial=False).order_by("pk").last()

    @property
    def spec(self) -> BackendSpec | None:
        return msgspec.json.decode(self.backend, type=BackendSpec) if self.backend else None


class ChallengerCall(models.Model):
    """What a challenger made of one drawn record. It is never asked again, whatever came of it."""

    challenger = models.ForeignKey(Challenger, on_delete=models.CASCADE, related_name="calls", db_index=False)
    record = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+")
    status = models.TextField()
    reason = models.TextField()
    model = models.TextField()
    elapsed_ms = models.FloatField()
    cost_usd = models.FloatField(null=True)
    # `Actions` as JSON.
    actions = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenger", "record"], name="one_call_a_record")]

    @property
    def acted_on(self) -> Actions:
        return Record.decode_actions(self.actions)
