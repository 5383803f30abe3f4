from datetime import timedelta

import msgspec
from django.db import models
from django.urls import reverse
from django.utils import timezone

from benchmarks.datasets.columns import Doubt
from benchmarks.runs.models import Run
from judgments.core.errors import Problem

# After so long without a sign of life, whoever was carrying an import out counts as dead.
SILENCE = timedelta(seconds=15)


class Import(models.Model):
    """Files of results that wait for a worker, and what came of them."""

    class State(models.TextChoices):
        # Its files are still being copied into the database.
        ARRIVING = "arriving"
        WAITING = "waiting"
        WORKING = "working"
        DONE = "done"
        REFUSED = "refused"

    name = models.TextField()
    # The `Order` as JSON text.
    order_json = models.TextField()
    # The page on which its owner can change how the file is read, if it came from one.
    preview_key = models.TextField(default="")
    state = models.TextField(choices=State.choices, default=State.ARRIVING, db_index=True)
    lease = models.UUIDField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    # How often a worker has died over it.
    deaths = models.PositiveSmallIntegerField(default=0)
    rows_read = models.PositiveBigIntegerField(default=0)
    # The run that is being filled, and in the end the one that holds the answers.
    run = models.ForeignKey(Run, null=True, on_delete=models.SET_NULL, related_name="+")
    # Each a list, as JSON text.
    notes_json = models.TextField(default="[]")
    problems_json = models.TextField(default="[]")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"The import of {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])

    @property
    def is_over(self) -> bool:
        return self.state in (self.State.DONE, self.State.REFUSED)

    @property
    def has_worker(self) -> bool:
        is_heard = self.heartbeat_at is not None and timezone.now() - self.heartbeat_at < SILENCE
        return self.state == self.State.WORKING and is_heard

    @property
    def notes(self) -> list[str]:
        return msgspec.json.decode(self.notes_json, type=list[str])

    @property
    def problems(self) -> list[Problem]:
        stored = msgspec.json.decode(self.problems_json)
        return [msgspec.convert(each, Doubt if "offers" in each else Problem) for each in stored]


class FilePart(models.Model):
    """Workers share no disk with the server, so files reach them through the database."""

    of = models.ForeignKey(Import, on_delete=models.CASCADE, related_name="parts")
    # Its place among the import's files. The parts of one file follow each other by id.
    file = models.PositiveSmallIntegerField()
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"Part of file {self.file}"
