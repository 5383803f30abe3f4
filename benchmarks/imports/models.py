import msgspec
from django.db import models
from django.urls import reverse

from benchmarks.datasets.models import DatasetVersion
from benchmarks.errands import Errand
from benchmarks.runs.models import Run


class Import(Errand):
    """Files of cases or of results that wait for a worker, and what came of them."""

    name = models.TextField()
    is_of_cases = models.BooleanField(default=False)
    # The `Order` as JSON text.
    order_json = models.TextField()
    # The page on which its owner can change how the file is read, if it came from one.
    preview_key = models.TextField(default="")
    rows_read = models.PositiveBigIntegerField(default=0)
    # Of cases: how many are stored, and in the end their version.
    cases_stored = models.PositiveBigIntegerField(default=0)
    dataset = models.ForeignKey(DatasetVersion, null=True, on_delete=models.SET_NULL, related_name="+")
    # Of results: the run that is being filled, and in the end the one that holds the answers.
    run = models.ForeignKey(Run, null=True, on_delete=models.SET_NULL, related_name="+")
    # A list, as JSON text.
    notes_json = models.TextField(default="[]")

    def __str__(self) -> str:
        return f"The import of {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("import-of-cases" if self.is_of_cases else "import", args=[self.pk])

    @property
    def product(self) -> str:
        return "dataset" if self.is_of_cases else "run"

    @property
    def notes(self) -> list[str]:
        return msgspec.json.decode(self.notes_json, type=list[str])


class FilePart(models.Model):
    """Workers share no disk with the server, so files reach them through the database."""

    of = models.ForeignKey(Import, on_delete=models.CASCADE, related_name="parts")
    # Its place among the import's files. The parts of one file follow each other by id.
    file = models.PositiveSmallIntegerField()
    content = models.BinaryField()
