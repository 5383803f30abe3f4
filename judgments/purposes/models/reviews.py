"""An attempt at the gate, the records drawn for it, and what people said about them."""

from dataclasses import fields
from typing import cast

from django.db import models

from judgments.core.rule import ALLOW, DENY, ESCALATE, is_mistake
from judgments.core.telemetry import WHOLE
from judgments.core.thresholds import Fallback
from judgments.policies.models import PolicyVersion
from judgments.purposes.actions import Actions, pending_calls
from judgments.purposes.models.records import Record
from judgments.purposes.terms import RECENT_DAYS, Terms


class Attempt(models.Model):
    """What is being judged and against which limits, fixed before anything is drawn."""

    purpose = models.ForeignKey("Purpose", on_delete=models.PROTECT, related_name="attempts")
    number = models.PositiveIntegerField()
    # 1 for the first attempt since the last sign-off. Each further one needs more evidence.
    try_number = models.PositiveIntegerField()
    policy = models.ForeignKey(PolicyVersion, null=True, on_delete=models.PROTECT)
    # These are its `Terms`.
    version = models.TextField()
    served_model = models.TextField()
    fallback = models.TextField()
    max_false_approvals = models.FloatField(null=True)
    max_false_blocks = models.FloatField(null=True)
    max_enforced_error = models.FloatField(null=True)
    max_p95_ms = models.FloatField()
    max_failure_rate = models.FloatField()
    scenarios = models.JSONField(default=list)
    recent_days = models.PositiveIntegerField(default=RECENT_DAYS)
    is_practice = models.BooleanField(default=False)
    # What a reviewer is offered.
    labels = models.JSONField()
    # True if its sample no longer stands for its pool, as after pruning. It cannot open or be taken up again.
    is_closed = models.BooleanField(default=False)
    # True for a challenger's attempt, until it is promoted.
    is_on_trial = models.BooleanField(default=False)
    started_by = models.TextField()
    started_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["purpose", "number"], name="one_attempt_a_number")]

    def __str__(self) -> str:
        return f"sample {self.number}"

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

    @property
    def terms(self) -> Terms:
        return Terms(**{field.name: getattr(self, field.name) for field in fields(Terms)})

    def alike(self) -> models.QuerySet["Attempt"]:
        """All that judge the same version and model. A veto or a rollback holds for every one of them."""
        same = Attempt.objects.filter(version=self.version, served_model=self.served_model)
        return same.filter(purpose=self.purpose_id, is_practice=self.is_practice)

    def stream(self) -> models.QuerySet["Draw"]:
        return self.draws.exclude(origin=Draw.Origin.HAND_PICKED)

    def draws_without_input(self) -> models.QuerySet["Draw"]:
        return self.draws.filter(state=Draw.State.WAITS_FOR_INPUT, record__input=None).order_by("number")

    def judged_items(self, actions: Actions) -> list[str]:
        """The actions that the application takes by itself. A guard does so even without a decision."""
        return [item for item, label in actions.items() if label is not None or self.is_guard]

    def is_error(self, answer: str | None, label: str) -> bool:
        return is_mistake(answer, label, cast(Fallback, self.fallback) if self.judges_fallback else ESCALATE)


class Draw(models.Model):
    """One action of a record, in an attempt's queue. `label` follows from its reviews, which are the facts."""

    class Origin(models.TextChoices):
        MAIN = "main"
        # Drawn within a scenario, and counted for that alone.
        EXTRA = "extra"
        # It can veto, and enters no bound.
        HAND_PICKED = "hand-picked"

    class State(models.TextChoices):
        WAITS_FOR_INPUT = "waits-for-input"
        # A challenger has yet to be asked about it.
        WAITS_FOR_ANSWER = "waits-for-answer"
        WAITS_FOR_LABEL = "waits-for-label"
        LABELLED = "labelled"
        # A correction to `proposed_label` waits for a second reviewer.
        DISPUTED = "disputed"
        VETO_LIFTED = "veto-lifted"
        # It counts as "cannot tell".
        INPUT_LOST = "input-lost"
        # The policy was measured on this very input, so it is no evidence and needs no label.
        SET_ASIDE = "set-aside"
        # Neither a challenger nor its champion acts on it, so a label would score nothing.
        UNDECIDED = "undecided"

    UNANSWERED = (State.WAITS_FOR_INPUT, State.WAITS_FOR_ANSWER)
    UNLABELLED = (*UNANSWERED, State.WAITS_FOR_LABEL)
    OPEN = (*UNLABELLED, State.DISPUTED)
    REVIEWED = (State.LABELLED, State.DISPUTED, State.VETO_LIFTED)

    attempt = models.ForeignKey(Attempt, on_delete=models.PROTECT, related_name="draws", db_index=False)
    record = models.ForeignKey(Record, on_delete=models.PROTECT, related_name="draws")
    # The key of the action under review.
    item = models.TextField(default=WHOLE)
    origin = models.TextField(choices=Origin.choices, default=Origin.MAIN)
    state = models.TextField(choices=State.choices, default=State.WAITS_FOR_INPUT)
    # Its place in the stream, from 1. A hand-picked one is not in the stream.
    number = models.PositiveIntegerField(null=True)
    # An extra draw that a main draw picked too counts as main once the draws up to this number are labelled.
    main_from = models.PositiveIntegerField(default=0)
    # The record's own, copied so that drawing needs no join.
    scenario = models.TextField(default="")
    picked_by = models.TextField(default="")
    # The input's fingerprint.
    input_hash = models.TextField(default="")
    # The label that the application acts on. Null where there is none.
    answer = models.TextField(null=True)  # noqa: DJ001
    label = models.TextField(default="")
    is_error = models.BooleanField(default=False)
    proposed_label = models.TextField(default="")
    held_by = models.TextField(default="")
    held_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "number"], name="one_draw_a_number")]
        indexes = [models.Index(fields=["attempt", "record"])]

    def __str__(self) -> str:
        return f"hand-picked item {self.pk}" if self.is_hand_picked else f"draw {self.number}"

    @property
    def about(self) -> str:
        """The item, where it needs naming. Whether a lone call is named would hint at what was decided."""
        return WHOLE if pending_calls(self.record.input_value) == [self.item] else self.item

    @property
    def is_open(self) -> bool:
        """While someone has yet to label it, its recommendation and earlier labels are withheld."""
        return self.state in self.OPEN

    @property
    def is_reviewed(self) -> bool:
        return self.state in self.REVIEWED

    @property
    def is_extra(self) -> bool:
        return self.origin == self.Origin.EXTRA

    @property
    def is_hand_picked(self) -> bool:
        return self.origin == self.Origin.HAND_PICKED

    @property
    def is_veto(self) -> bool:
        return self.is_hand_picked and self.is_error and self.state != self.State.VETO_LIFTED

    def take_label(self, label: str) -> None:
        self.label, self.is_error = label, self.attempt.is_error(self.answer, label)
        self.state, self.proposed_label, self.held_by, self.held_until = self.State.LABELLED, "", "", None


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
