from datetime import timedelta
from functools import cached_property
from typing import Any

import msgspec
from django.db import models
from django.urls import reverse
from django.utils import timezone

from judgments.core.errors import InputError
from judgments.core.requirements.export import Export
from judgments.core.requirements.reliance import Reliance, is_approved
from judgments.core.requirements.verdict import Jury, Verdict
from judgments.definitions.models import DefinitionVersion

# After this long without a sign of life, whoever was judging is taken to be gone.
SILENCE = timedelta(seconds=30)
# How often another worker may then start over. Each time pays for the calls again.
RETRIES = 2


class State(models.TextChoices):
    WAITING = "waiting"
    JUDGING = "judging"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    # Emptied by an admin. The row stays, as the log of who did it.
    DELETED = "deleted"


class StoredVerdict(models.Model):
    """A verdict that was asked for. Once it is done, it can only be deleted. JSON is kept as text."""

    title = models.TextField()
    # None for an import. A verdict holds its own roster, so it outlives its definition.
    definition = models.ForeignKey(DefinitionVersion, null=True, on_delete=models.SET_NULL)
    evidence_json = models.TextField(default="null")
    jury_json = models.TextField(default="null")
    verdict_json = models.TextField(default="null")
    # An imported record, byte for byte.
    original = models.BinaryField(null=True)
    original_sha256 = models.CharField(max_length=64, default="")
    is_example = models.BooleanField(default=False)
    state = models.TextField(choices=State.choices, default=State.WAITING, db_index=True)
    calls_answered = models.PositiveIntegerField(default=0)
    calls_expected = models.PositiveIntegerField(default=0)
    # What the backend is busy with before its first answer, or why no verdict was reached.
    note = models.TextField(default="")
    heartbeat_at = models.DateTimeField(default=timezone.now)
    # Each retry lowers it, so it also tells the worker that holds the verdict from one that was replaced.
    retries_left = models.PositiveSmallIntegerField(default=0)
    created_by = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["original_sha256"], condition=~models.Q(original_sha256=""), name="each_import_once"
            )
        ]

    def __str__(self) -> str:
        return f"Verdict {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("verdict", args=[self.pk])

    @classmethod
    def listed(cls) -> "models.QuerySet[StoredVerdict]":
        """Without the large columns that a list does not show."""
        return cls.objects.defer("evidence_json", "original").prefetch_related("reliance_rows")

    @cached_property
    def evidence(self) -> Any:
        return msgspec.json.decode(self.evidence_json)

    @cached_property
    def jury(self) -> Jury:
        return msgspec.json.decode(self.jury_json, type=Jury)

    @cached_property
    def verdict(self) -> Verdict:
        if not self.is_done:
            raise InputError(f"{self} has no result: it is {self.status}.")
        return msgspec.json.decode(self.verdict_json, type=Verdict)

    @property
    def status(self) -> str:
        if self.state == State.JUDGING and timezone.now() - self.heartbeat_at > SILENCE:
            return State.WAITING if self.retries_left else "interrupted"
        return self.state

    @property
    def is_active(self) -> bool:
        return self.status in (State.WAITING, State.JUDGING)

    @property
    def is_done(self) -> bool:
        return self.state == State.DONE

    @cached_property
    def decisions(self) -> list[Reliance]:
        """Oldest first."""
        return [msgspec.json.decode(row.content, type=Reliance) for row in self.reliance_rows.all()]

    @property
    def reliance(self) -> Reliance | None:
        return self.decisions[-1] if self.decisions else None

    @property
    def is_approved(self) -> bool:
        return self.is_done and is_approved(self.verdict, self.decisions)

    def add_reliance(self, reliance: Reliance) -> None:
        if not self.is_done:
            raise InputError(f"{self} has no result to rely on: it is {self.status}.")
        self.reliance_rows.create(content=msgspec.json.encode(reliance).decode())
        vars(self).pop("decisions", None)

    def export(self) -> Export:
        return Export(
            title=self.title,
            definition=self.definition.definition if self.definition else None,
            evidence=self.evidence,
            verdict=self.verdict,
            reliance=self.decisions,
        )


class RelianceRow(models.Model):
    """Append-only."""

    verdict = models.ForeignKey(StoredVerdict, on_delete=models.CASCADE, related_name="reliance_rows")
    content = models.TextField()

    class Meta:
        ordering = ["pk"]
