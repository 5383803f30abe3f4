from datetime import timedelta

from django.db import models
from django.db.models.functions import Now
from django.urls import reverse

from benchmarks.errands import Errand
from benchmarks.runs.models import Batch, Run


class KeptExports(models.Manager["Export"]):
    def get_queryset(self) -> models.QuerySet["Export"]:
        # While one is being removed, its time stays a few seconds ahead.
        soon = Now() + timedelta(minutes=1)
        return super().get_queryset().filter(remove_after__gt=soon, run__remove_after=None)


class Export(Errand):
    """A large file that a worker writes, and that then waits to be downloaded."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="exports")
    extension = models.TextField()
    # The `Selection`, as in an address.
    query = models.TextField()
    batches_written = models.PositiveIntegerField(default=0)
    # In bytes.
    size = models.PositiveBigIntegerField(default=0)
    # See `benchmarks.removing`.
    remove_after = models.DateTimeField()

    objects = KeptExports()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"The {self.extension.upper()} export of run {self.run_id}"

    def get_absolute_url(self) -> str:
        return reverse("export", args=[self.pk])

    @property
    def batches(self) -> int:
        """A CSV also has the rows of each panel, in about as many batches as a backend has."""
        stored = Batch.objects.filter(backend__run=self.run_id, done__gt=0).count()
        panels = self.run.derived_backends.count() if self.extension == "csv" else 0
        return stored + panels * stored // self.run.backends.count()


class ExportPart(models.Model):
    """Workers share no disk with the server, so the file passes through the database, in the order of ids."""

    of = models.ForeignKey(Export, on_delete=models.CASCADE, related_name="parts")
    # Packed with Zstandard, from `size` bytes.
    content = models.BinaryField()
    size = models.PositiveIntegerField()
