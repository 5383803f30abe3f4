import uuid
from datetime import timedelta
from functools import cached_property
from urllib.parse import urlencode

import msgspec
from django.db import models
from django.urls import reverse
from django.utils import timezone

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.options import RunOptions
from judgments.backends.models import SavedBackend
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.specs import BUILT_IN
from judgments.core.decisions import Decision, Reply
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError
from judgments.definitions.models import DefinitionVersion
from judgments.storage import DecisionRecord

# How long the claim of a worker that has gone silent still holds.
LEASE = timedelta(seconds=5)

read_replies = msgspec.json.Decoder(dict[str, Reply]).decode


class State(models.TextChoices):
    RUNNING = "running"
    COMPLETE = "complete"
    CANCELLED = "cancelled"
    # A backend met a fault that would hit every case; its other cases wait for a resume.
    STOPPED = "stopped"


class Source(models.TextChoices):
    LIVE = "live"
    IMPORTED = "imported"


class Lineage(msgspec.Struct):
    """Whose answers a run reused, and what was changed about the cases once those answers were known."""

    run: int
    # The runs and datasets that the answers have been through. Looks at those still count.
    keys: list[uuid.UUID]
    datasets: list[str]
    relabelled: int
    removed: int
    # To another split.
    moved: int

    def after(self, earlier: "Lineage | None") -> "Lineage":
        if earlier is None:
            return self
        return Lineage(
            self.run,
            [*earlier.keys, *self.keys],
            sorted({*earlier.datasets, *self.datasets}),
            earlier.relabelled + self.relabelled,
            earlier.removed + self.removed,
            earlier.moved + self.moved,
        )


class UndeletedRuns(models.Manager["Run"]):
    def get_queryset(self) -> models.QuerySet["Run"]:
        return super().get_queryset().filter(remove_after=None)


class Run(models.Model):
    # Unlike the number, this is never used again, not even in a restored copy.
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    dataset = models.ForeignKey(DatasetVersion, on_delete=models.CASCADE)
    definition = models.ForeignKey(DefinitionVersion, on_delete=models.PROTECT)
    settings = models.JSONField()
    # The cases in its split.
    case_count = models.PositiveIntegerField()
    source = models.TextField(choices=Source.choices, default=Source.LIVE)
    # What an imported run's files said about it.
    manifest = models.JSONField(default=dict)
    # The `Lineage` as JSON text, or null.
    lineage_json = models.TextField(default="null")
    state = models.TextField(choices=State.choices, default=State.RUNNING, db_index=True)
    # True while a command carries the run out by itself; workers then leave it alone.
    in_process = models.BooleanField(default=False)
    created_by = models.TextField(default="")
    created_at = models.DateTimeField(auto_now_add=True)
    # The launch, or the last resume.
    started_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    # Set once it is deleted; see `benchmarks.removing`.
    remove_after = models.DateTimeField(null=True)

    objects = UndeletedRuns()
    with_deleted = models.Manager["Run"]()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @classmethod
    def numbered(cls, number: str) -> "Run":
        is_number = number.isascii() and number.isdigit() and len(number) < 19
        if not is_number or not (run := cls.objects.filter(pk=int(number)).first()):
            raise InputError(f"There is no run “{number}”. `evalsite runs` lists them.")
        return run

    @cached_property
    def options(self) -> RunOptions:
        return msgspec.convert(self.settings, RunOptions)

    @property
    def again_url(self) -> str:
        """The form for a new run, filled in like this one."""
        specs = [backend.spec for backend in self.backends.all()]
        saved = SavedBackend.objects.filter(pk__in=[spec.saved_id for spec in specs if spec.saved_id])
        built_in = {spec.protocol for spec in specs} & BUILT_IN.keys()
        options = msgspec.structs.asdict(self.options) if self.source == Source.LIVE else {}
        query = {
            "dataset": self.dataset_id,
            "definition": self.definition_id,
            "other_definitions": [each.pk for each in self.definitions[1:]],
            "backends": [*sorted(built_in), *saved.values_list("name", flat=True)],
            **{name: value for name, value in options.items() if value not in (None, "")},
        }
        query.pop("thresholds", None)
        return f"{reverse('new-run')}?{urlencode(query, doseq=True)}"

    @cached_property
    def lineage(self) -> Lineage | None:
        lineage: Lineage | None = msgspec.json.decode(self.lineage_json, type=Lineage | None)
        return lineage

    @property
    def definitions(self) -> list[DefinitionVersion]:
        """Its own, then any that stand beside it. All score the same kinds of item by the same rule."""
        return list(dict.fromkeys([self.definition, *(each.definition for each in self.backends.all())]))

    def definition_of(self, backend: str) -> DefinitionVersion:
        """The version that this backend was asked by. A panel has the run's."""
        return next((each.definition for each in self.backends.all() if each.name == backend), self.definition)

    def require_finished(self, backend: str) -> None:
        """The cases that finish first are no fair sample."""
        if self.backends.filter(name=backend, done__lt=models.F("total")).exists():
            raise InputError(f"{backend} has not finished {str(self).lower()}. Let it finish, or resume it.")

    @property
    def size(self) -> int:
        """Its stored records."""
        return sum(self.backends.values_list("done", flat=True))

    @property
    def is_complete(self) -> bool:
        return self.state == State.COMPLETE

    @property
    def is_example(self) -> bool:
        return self.dataset.is_example

    @property
    def can_be_labelled(self) -> bool:
        """Whether labels can be drawn by its scores, which takes one question and cases that lack a label."""
        definition, dataset = self.definition.definition, self.dataset
        asks_once = definition.area == CUSTOM and len(definition.questions) == 1
        return asks_once and bool(dataset.summary.unlabelled) and dataset.has_inputs

    @property
    def needs_labels(self) -> bool:
        """Whether labelling is the next step."""
        return self.can_be_labelled and 2 * self.dataset.summary.unlabelled > self.dataset.case_count

    @property
    def status(self) -> str:
        """The state, or "queued" or "interrupted" for a running run that nobody is working on."""
        if self.state != State.RUNNING:
            return self.state
        if self.in_process:
            is_silent = timezone.now() - (self.heartbeat_at or self.started_at) > LEASE
            return "interrupted" if is_silent else self.state
        return self.state if self.heartbeat_at and timezone.now() - self.heartbeat_at < LEASE else "queued"

    @property
    def is_active(self) -> bool:
        return self.status in ("queued", "running")

    @property
    def can_resume(self) -> bool:
        return self.source == Source.LIVE and self.status in ("cancelled", "stopped", "interrupted")


class RunBackend(models.Model):
    """One backend's part in a run."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="backends")
    name = models.TextField()
    # The `BackendSpec` as JSON text.
    description = models.TextField()
    # Set where it is asked by another version than the run's own.
    other_definition = models.ForeignKey(DefinitionVersion, null=True, on_delete=models.PROTECT)
    # Decisions: cases times passes.
    total = models.PositiveBigIntegerField()
    done = models.PositiveBigIntegerField(default=0)
    # Replies that were taken over from an earlier run.
    reused = models.PositiveBigIntegerField(default=0)
    # As of the last resume, from which the pace is measured.
    done_at_start = models.PositiveBigIntegerField(default=0)
    stopped_because = models.TextField(default="")
    # What it is busy with before the first decision, such as a download.
    activity = models.TextField(default="")
    # How late the worker's own event loop ran (P95), which every measured latency may include.
    worker_lag_ms = models.FloatField(default=0)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_backend_a_name")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def spec(self) -> BackendSpec:
        return msgspec.json.decode(self.description, type=BackendSpec)

    @property
    def definition(self) -> DefinitionVersion:
        return self.other_definition or self.run.definition


class Pause(models.Model):
    """A time when a backend's calls failed alike, and no further one was started."""

    class Outcome(models.TextChoices):
        WENT_ON = "went_on"
        # Another case was answered, so the failures are those cases' own and stay in the figures.
        FAILURES_KEPT = "failures_kept"
        STOPPED = "stopped"

    backend = models.ForeignKey(RunBackend, on_delete=models.CASCADE, related_name="pauses")
    started_at = models.DateTimeField(default=timezone.now)
    seconds = models.FloatField(default=0)
    reason = models.TextField()
    detail = models.TextField()
    outcome = models.TextField(choices=Outcome.choices, default=Outcome.STOPPED)
    # Failed decisions that were set aside, to be made again, and so are in no figure.
    made_again = models.PositiveIntegerField(default=0)
    # Decisions that were made only to see whether the backend answers at all.
    probes = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["pk"]

    @property
    def at(self) -> str:
        return self.started_at.isoformat(timespec="seconds")


class Batch(models.Model):
    """A stretch of cases for one backend and pass: what a worker claims, under a lease."""

    backend = models.ForeignKey(RunBackend, on_delete=models.CASCADE, db_index=False)
    repeat = models.PositiveIntegerField()
    # Positions in the dataset, `stop` not included; `size` of them are in the run's split.
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    done = models.PositiveIntegerField(default=0)
    is_open = models.BooleanField(default=True)
    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)
    # Kept here and not with the sheet, so that old sheets are found without reading any.
    sheet_version = models.PositiveSmallIntegerField(default=0)
    # Reused replies to cases that still need other calls, as JSON text: by position, then by request hash.
    held_replies = models.TextField(default="{}")

    class Meta:
        indexes = [models.Index(fields=["backend", "is_open", "id"], name="open_batches")]

    def records(self) -> "models.QuerySet[RunRecord]":
        of_pass = RunRecord.objects.filter(backend=self.backend_id, repeat=self.repeat)
        return of_pass.filter(position__gte=self.start, position__lt=self.stop).order_by("position")


class Sheet(models.Model):
    """A batch's decisions in columns, as Arrow streams. It is derived from the records, for fast reports."""

    batch = models.OneToOneField(Batch, on_delete=models.CASCADE, primary_key=True)
    calls = models.BinaryField()
    items = models.BinaryField()
    measures = models.BinaryField()


class RunRecord(DecisionRecord):
    """Append-only."""

    backend = models.ForeignKey(RunBackend, on_delete=models.CASCADE, db_index=False)
    position = models.PositiveIntegerField()
    repeat = models.PositiveIntegerField()
    # Every request as sent and every reply as received, as JSON text.
    replies = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["backend", "position", "repeat"], name="each_decision_once")
        ]

    @property
    def decision(self) -> Decision:
        return Decision(read_replies(self.replies), self.elapsed_ms)
