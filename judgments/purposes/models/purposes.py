"""A purpose, and the running totals that spare its page from reading its records."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Self

from django.db import models, transaction
from django.urls import reverse

from judgments.core.decisions import Mode
from judgments.core.telemetry import HALTED_VERSION
from judgments.policies.models import PolicyVersion
from judgments.purposes.models.reviews import Attempt


class InUse(models.Manager["Purpose"]):
    def get_queryset(self) -> models.QuerySet["Purpose"]:
        return super().get_queryset().filter(state=Purpose.State.IN_USE)


class Purpose(models.Model):
    class State(models.TextChoices):
        IN_USE = "in-use"
        DELETING = "deleting"
        # Its log and its attempts stay, and are there again if the name is used again.
        DELETED = "deleted"

    name = models.TextField(unique=True)
    state = models.TextField(choices=State.choices, default=State.IN_USE)
    mode = models.TextField(default=Mode.SHADOW.value)
    policy = models.ForeignKey(PolicyVersion, null=True, on_delete=models.PROTECT)
    # The attempt at the gate that is under way.
    attempt = models.ForeignKey(Attempt, null=True, on_delete=models.PROTECT, related_name="+")
    # The sign-off or override that ENFORCE rests on.
    enforcement = models.ForeignKey("AuditEvent", null=True, on_delete=models.PROTECT, related_name="+")
    # After a promotion: the earlier one, which holds for applications that cannot reach the new model yet.
    outgoing = models.ForeignKey("AuditEvent", null=True, on_delete=models.PROTECT, related_name="+")
    challenger = models.ForeignKey("Challenger", null=True, on_delete=models.PROTECT, related_name="+")
    # The budget that the latest record stated.
    budget_ms = models.FloatField(null=True)
    # When a person last chose the mode, and how many real records since then were made in another.
    mode_set_at = models.DateTimeField(null=True)
    in_other_mode = models.BigIntegerField(default=0)
    # True if anything has happened to it since its `Standing` was stored.
    has_changed = models.BooleanField(default=True)
    dropped = models.BigIntegerField(default=0)
    # Lines that named this purpose and were turned away.
    rejected = models.BigIntegerField(default=0)
    derived_records = models.BigIntegerField(default=0)
    generation_calls = models.BigIntegerField(default=0)
    priced_generation_calls = models.BigIntegerField(default=0)
    generation_usd = models.FloatField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = InUse()
    with_deleted = models.Manager["Purpose"]()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("purpose", args=[self.pk])

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """A transaction in which this purpose is up to date, and nobody else changes it or its parts."""
        with transaction.atomic():
            self.refresh_from_db(from_queryset=type(self).with_deleted.select_for_update(no_key=True))
            if not self.has_changed:
                self.has_changed = True
                self.save(update_fields=["has_changed"])
            yield self

    @property
    def live_cohorts(self) -> list["Cohort"]:
        return [cohort for cohort in self.cohorts.all() if cohort.is_live]

    @property
    def reviewed_attempts(self) -> list[Attempt]:
        """Those whose draws are handed to reviewers."""
        return [each for each in (self.attempt, self.challenger and self.challenger.attempt) if each]

    @property
    def is_signed_off(self) -> bool:
        """Whether it is being enforced on the evidence of the attempt that is under way."""
        signed = self.enforcement
        return signed is not None and not signed.is_override and signed.attempt_id == self.attempt_id

    @property
    def is_overridden(self) -> bool:
        return self.enforcement is not None and self.enforcement.is_override


class Cohort(models.Model):
    """The records of a purpose that agree in all that decides whether a gate may count them."""

    KEY = ("version", "model", "mode", "status", "stand_in")

    purpose = models.ForeignKey(Purpose, on_delete=models.CASCADE, related_name="cohorts", db_index=False)
    version = models.TextField()
    model = models.TextField()
    mode = models.TextField()
    status = models.TextField()
    # Empty for real traffic.
    stand_in = models.TextField()
    # Its records have the positions 0 to size - 1, so that one can be drawn without counting them.
    size = models.BigIntegerField(default=0)
    # Pruning has left no record to draw below this position.
    first_position = models.BigIntegerField(default=0)
    # Of any one of its records.
    most_actions = models.PositiveIntegerField(default=1)
    # `Totals` as JSON.
    totals = models.TextField(default="{}")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["purpose", "version", "model", "mode", "status", "stand_in"], name="one_cohort"
            )
        ]

    def __str__(self) -> str:
        return f"{self.version} on {self.model}" if self.model else f"{self.version} with no model named"

    @property
    def is_live(self) -> bool:
        """True for real traffic that was really judged, and not sent to the fallback by a broken limit."""
        return not self.stand_in and self.mode != Mode.OFF and self.version != HALTED_VERSION


class Tally(models.Model):
    """A cohort's totals for one scenario, day or hour."""

    class By(models.TextChoices):
        SCENARIO = "scenario"
        DAY = "day"
        HOUR = "hour"

    cohort = models.ForeignKey(Cohort, on_delete=models.CASCADE, db_index=False)
    by = models.TextField(choices=By.choices)
    # The scenario, or the start of the period in ISO 8601.
    value = models.TextField()
    size = models.BigIntegerField(default=0)
    totals = models.TextField(default="{}")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cohort", "by", "value"], name="one_tally")]

    @classmethod
    def days_since(cls, since: datetime, cohorts: Iterable[Cohort]) -> models.QuerySet[Self]:
        """Whole days, from the one that `since` lies in."""
        return cls.objects.filter(cohort__in=cohorts, by=cls.By.DAY, value__gte=since.date().isoformat())
