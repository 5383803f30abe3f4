"""What applications have sent. An id that was not given is null, so that such rows are never merged."""

# ruff: noqa: DJ001

from typing import Any, Self

import msgspec
from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from judgments.core.words import excerpt
from judgments.purposes.actions import Actions, Baseline
from judgments.purposes.signals import ERASED
from judgments.storage import DecisionRecord

# For tables that are written in bulk: checking each row's key, and a second index on it, would slow ingest.
UNCHECKED: dict[str, Any] = {"db_index": False, "db_constraint": False}


class Upload(models.Model):
    """A file of records. It stays after it is deleted, so that the list says what became of it."""

    class State(models.TextChoices):
        STORED = "stored"
        DELETING = "deleting"
        DELETED = "deleted"

    name = models.TextField()
    actor = models.TextField()
    purposes = models.ManyToManyField("Purpose", related_name="uploads")
    lines = models.BigIntegerField(default=0)
    state = models.TextField(choices=State.choices, default=State.STORED)
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Line(models.Model):
    """A line that an application has sent, or that came in a file."""

    upload = models.ForeignKey(Upload, null=True, on_delete=models.DO_NOTHING, related_name="+", **UNCHECKED)
    at = models.DateTimeField()

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["upload"], condition=Q(upload__isnull=False), name="%(class)s_by_upload")
        ]


class PurposeLine(Line):
    purpose = models.ForeignKey("Purpose", on_delete=models.CASCADE, **UNCHECKED)
    # The application's own id.
    key = models.TextField(null=True)

    class Meta:
        abstract = True


class Records(models.QuerySet["Record"]):
    def of_purpose(self, purpose: models.Model) -> Self:
        """For a search by task. Adding 0 keeps the database on that index, instead of reading the purpose."""
        return self.alias(of=F("purpose") + 0).filter(of=purpose.pk)


class Record(DecisionRecord, PurposeLine):
    cohort = models.ForeignKey("Cohort", on_delete=models.CASCADE, **UNCHECKED)
    # Below 0 once its upload or purpose is deleted. It is then in no total or list, and stays for its review.
    position = models.BigIntegerField()
    run_id = models.TextField(null=True)
    scenario = models.TextField()
    # "allow" or "deny" where a guard decided, and otherwise empty.
    verdict = models.TextField()
    probability = models.FloatField(null=True)
    budget_ms = models.FloatField(null=True)
    # Whether all that was decided is what the baseline says. Null where there is nothing to compare.
    agrees = models.BooleanField(null=True)
    # An erased input is never taken in again.
    erased_at = models.DateTimeField(null=True)
    # True once it is kept only for its review. It cannot be drawn again.
    is_archived = models.BooleanField(db_default=False)
    # These are JSON, kept as text.
    actions = models.TextField(default="{}")
    recommendation = models.TextField(null=True)
    baseline = models.TextField(null=True)
    extra = models.TextField(null=True)
    input = models.TextField(null=True)

    objects = Records.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["purpose", "key"], name="one_record_an_id"),
            models.UniqueConstraint(fields=["cohort", "position"], name="one_record_a_position"),
        ]
        indexes = [
            *Line.Meta.indexes,
            models.Index(fields=["run_id", "cohort"]),
            models.Index(fields=["purpose", "at"]),
        ]

    def __str__(self) -> str:
        return self.key or f"record {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("record", args=[self.purpose_id, self.pk])

    @property
    def input_value(self) -> Any:
        return msgspec.json.decode(self.input or "null")

    @property
    def input_preview(self) -> str:
        """A conversation begins like every other, so it shows how it ends."""
        if self.erased_at:
            return ERASED
        if isinstance(value := self.input_value, dict) and isinstance(calls := value.get("calls"), list):
            value = calls
        return excerpt(value)

    @property
    def recommendation_value(self) -> Any:
        return msgspec.json.decode(self.recommendation or "null")

    @property
    def baseline_value(self) -> Baseline:
        return msgspec.json.decode(self.baseline or "null")  # type: ignore[no-any-return]

    @property
    def extra_value(self) -> dict[str, Any]:
        return msgspec.json.decode(self.extra or "{}")  # type: ignore[no-any-return]

    @property
    def acted_on(self) -> Actions:
        return self.decode_actions(self.actions)

    decode_actions = staticmethod(msgspec.json.Decoder(Actions).decode)


class Receipt(PurposeLine):
    decision_key = models.TextField(null=True)
    # Kept only for a receipt that names no decision.
    run_id = models.TextField(null=True)
    call_id = models.TextField(null=True)
    execution = models.TextField()
    # JSON: the option that was taken, or the candidates that were kept.
    done = models.TextField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["purpose", "key"], name="one_receipt_an_id")]
        indexes = [
            *Line.Meta.indexes,
            models.Index(fields=["purpose", "decision_key"]),
            models.Index(fields=["purpose", "run_id"]),
        ]

    @property
    def done_value(self) -> str | list[str] | None:
        return msgspec.json.decode(self.done or "null")  # type: ignore[no-any-return]


class ReceiptFinding(models.Model):
    """What the receipts show about a record. It is worked out again whenever one arrives."""

    class Kind(models.TextChoices):
        BLOCKED = "blocked"
        STOPPED_BY_FALLBACK = "stopped_by_fallback"
        DENIED_YET_EXECUTED = "denied_yet_executed"
        EXECUTED_TWICE = "executed_twice"
        UNKNOWN_OUTCOME = "unknown_outcome"

    purpose = models.ForeignKey("Purpose", on_delete=models.CASCADE, **UNCHECKED)
    record = models.ForeignKey(Record, on_delete=models.CASCADE, db_constraint=False, related_name="findings")
    kind = models.TextField(choices=Kind.choices)

    class Meta:
        indexes = [models.Index(fields=["purpose", "kind", "record"], name="purposes_fi_purpose_fb090a_idx")]


class Outcome(Line):
    """One fact about how a task ended. A task may span purposes, so it belongs to none."""

    # From `subject_of`.
    subject = models.TextField()
    # "succeeded" (1 or 0) or "end_to_end_ms".
    measure = models.TextField()
    value = models.FloatField()

    class Meta(Line.Meta):
        constraints = [models.UniqueConstraint(fields=["subject", "measure"], name="one_outcome")]

    @staticmethod
    def subject_of(run_id: object = None, purpose: object = None, decision_key: object = None) -> str:
        return f"decision/{purpose}/{decision_key}" if run_id is None else f"run/{run_id}"


class EarlyInput(PurposeLine):
    """An input that waits for its record."""

    key = models.TextField()
    input = models.TextField()

    class Meta(Line.Meta):
        constraints = [models.UniqueConstraint(fields=["purpose", "key"], name="one_early_input")]


class DroppedCount(PurposeLine):
    count = models.BigIntegerField()

    class Meta(Line.Meta):
        constraints = [models.UniqueConstraint(fields=["purpose", "key"], name="one_dropped_count")]


class DerivedRecord(PurposeLine):
    """A metric, check or generation call that follows a decision. It enters no count or latency."""

    name = models.TextField()
    run_id = models.TextField(null=True, db_index=True)
    status = models.TextField()
    reason = models.TextField()
    elapsed_ms = models.FloatField()
    content = models.TextField(null=True)

    class Meta(Line.Meta):
        constraints = [models.UniqueConstraint(fields=["purpose", "key"], name="one_derived_record")]


# What comes beside a purpose's records and receipts, and is deleted without regard to them.
SIDE_LINES = (DerivedRecord, DroppedCount, EarlyInput)
