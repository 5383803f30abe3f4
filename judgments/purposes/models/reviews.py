"""An attempt at the gate, the records drawn for it, and what people said about them."""

from django.db import models

from judgments.core.rule import ALLOW, DENY
from judgments.policies.models import PolicyVersion
from judgments.purposes.models.purposes import Purpose
from judgments.purposes.models.records import Record
from judgments.purposes.recommendations import WHOLE

CANNOT_TELL = "cannot tell"


class Attempt(models.Model):
    """What is being judged and against which limits, fixed before anything is drawn."""

    purpose = models.ForeignKey(Purpose, on_delete=models.PROTECT, related_name="attempts")
    number = models.PositiveIntegerField()
    # 1 for the first attempt since the last sign-off. Each further one needs more evidence.
    try_number = models.PositiveIntegerField()
    policy = models.ForeignKey(PolicyVersion, null=True, on_delete=models.PROTECT)
    version = models.TextField()
    served_model = models.TextField()
    fallback = models.TextField()
    max_false_approvals = models.FloatField(null=True)
    max_false_blocks = models.FloatField(null=True)
    max_enforced_error = models.FloatField(null=True)
    max_p95_ms = models.FloatField()
    max_failure_rate = models.FloatField()
    # Scenarios that must each meet the limits by themselves.
    scenarios = models.JSONField(default=list)
    # A practice attempt draws from stand-in records, and can never open the gate.
    is_practice = models.BooleanField(default=False)
    # What a reviewer is offered.
    labels = models.JSONField()
    # True once records have been pruned from its pool, after which it cannot be taken up again.
    is_closed = models.BooleanField(default=False)
    started_by = models.TextField()
    started_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["purpose", "number"], name="one_attempt_a_number")]

    def __str__(self) -> str:
        return f"attempt {self.number}"

    @property
    def judged(self) -> str:
        return f"version {self.version} on {self.served_model or 'an unnamed model'}"

    @property
    def is_guard(self) -> bool:
        return bool(self.labels == [ALLOW, DENY])

    @property
    def judges_fallback(self) -> bool:
        """Enforced error leaves undecided records out; false approvals and blocks give them the fallback."""
        return self.max_false_approvals is not None

    def draws_without_input(self) -> models.QuerySet["Draw"]:
        waiting = self.draws.filter(number__isnull=False, label="", is_ready=False)
        return waiting.filter(record__input=None).order_by("number")

    def action(self, answer: str | None) -> str | None:
        """What would happen under ENFORCE. None where a person or the original flow decides."""
        if answer is not None:
            return answer
        return self.fallback if self.judges_fallback and self.fallback in (ALLOW, DENY) else None

    def is_error(self, answer: str | None, label: str) -> bool:
        return self.action(answer) not in (None, label)


class Draw(models.Model):
    """A record in an attempt's queue. `label` follows from its reviews, which are the facts."""

    # As a filter, what `is_open` says of one draw.
    OPEN = models.Q(label="") | ~models.Q(proposed_label="")

    attempt = models.ForeignKey(Attempt, on_delete=models.PROTECT, related_name="draws", db_index=False)
    record = models.ForeignKey(Record, on_delete=models.PROTECT, related_name="draws")
    # Its place in the stream, from 1. A hand-picked record has none, and enters no bound.
    number = models.PositiveIntegerField(null=True)
    # It is in the sample of all traffic once the draws up to this number are labelled. Null for an extra
    # draw within a scenario, until a main draw happens to pick its record too.
    main_from = models.PositiveIntegerField(null=True)
    # True if its scenario's sample held another record of its run already.
    repeats_run = models.BooleanField(default=False)
    # The record's own, copied so that counting and drawing need no join.
    scenario = models.TextField(default="")
    run_id = models.TextField(null=True)  # noqa: DJ001
    picked_by = models.TextField(default="")
    # False until the record has an input. Then `item` and `answer` are set.
    is_ready = models.BooleanField(default=False)
    input_hash = models.TextField(default="")
    # The call or question under review, drawn from those that the decision covers.
    item = models.TextField(default=WHOLE)
    # Null where the record holds no decision.
    answer = models.TextField(null=True)  # noqa: DJ001
    label = models.TextField(default="")
    is_error = models.BooleanField(default=False)
    # A correction that waits for a second reviewer.
    proposed_label = models.TextField(default="")
    is_veto_lifted = models.BooleanField(default=False)
    held_by = models.TextField(default="")
    held_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "number"], name="one_draw_a_number")]
        indexes = [models.Index(fields=["attempt", "run_id"]), models.Index(fields=["attempt", "record"])]

    def __str__(self) -> str:
        return f"draw {self.number}" if self.number else f"hand-picked item {self.pk}"

    @property
    def is_open(self) -> bool:
        """While someone has yet to label it, its recommendation and earlier labels are withheld."""
        return not self.label or bool(self.proposed_label)

    @property
    def is_extra(self) -> bool:
        """Drawn for its scenario alone."""
        return self.number is not None and self.main_from is None

    @property
    def is_veto(self) -> bool:
        return self.number is None and self.is_error and not self.is_veto_lifted


class Review(models.Model):
    """Append-only."""

    class Kind(models.TextChoices):
        FIRST = "first", "First review"
        CORRECTION = "correction"
        SECOND = "second", "Second review"
        CARRIED = "carried", "From an earlier review"
        NO_INPUT = "no-input", "Input lost"

    draw = models.ForeignKey(Draw, on_delete=models.PROTECT, related_name="reviews")
    kind = models.TextField(choices=Kind.choices)
    reviewer = models.TextField()
    label = models.TextField()
    note = models.TextField(default="")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.label}"
