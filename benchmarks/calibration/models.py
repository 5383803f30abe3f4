from django.db import models

from benchmarks.datasets.models import DatasetVersion


class Look(models.Model):
    """One use of a dataset's labels to judge a threshold. Every further look makes a lucky result likelier."""

    class At(models.TextChoices):
        CERTIFICATE = "certificate"
        HELD_OUT = "held-out"

    # The dataset and not the run, so that running again does not wipe the count.
    dataset = models.ForeignKey(DatasetVersion, on_delete=models.CASCADE)
    at = models.TextField(choices=At.choices)
    # A hash of the run and the setting: asking the same again tells nothing new, and counts once.
    question = models.BigIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "at", "question"], name="each_look_once")]

    def __str__(self) -> str:
        return f"Look at {self.at}"
