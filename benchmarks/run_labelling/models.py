import secrets
from typing import NamedTuple

from django.db import models
from django.urls import reverse

from benchmarks.runs.models import Run


class Goal(NamedTuple):
    backend: str
    max_error: float


def new_seed() -> int:
    return secrets.randbits(31)


class Labelling(models.Model):
    """A run has one. Its order of cases and its labels stay, whatever the goal."""

    run = models.OneToOneField(Run, on_delete=models.CASCADE, primary_key=True, related_name="labelling")
    seed = models.PositiveIntegerField(default=new_seed)
    backend = models.TextField()
    max_error = models.FloatField()
    # Every goal so far, oldest first. A goal's place here sets its share of delta.
    goals = models.JSONField(default=list)
    # The id of the newest label that went into a figure which somebody has seen.
    shown_through = models.PositiveBigIntegerField(default=0)

    def get_absolute_url(self) -> str:
        return reverse("run-labelling", args=[self.pk])

    @property
    def goal(self) -> Goal:
        return Goal(self.backend, self.max_error)

    @property
    def number_of_try(self) -> int:
        return [Goal(*each) for each in self.goals].index(self.goal) + 1


class DrawnCase(models.Model):
    """A case that has been handed out. It stands for all copies of its input."""

    labelling = models.ForeignKey(Labelling, on_delete=models.CASCADE, related_name="drawn", db_index=False)
    position = models.PositiveIntegerField()
    holder = models.TextField()
    # Null once it is labelled or given back.
    held_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["labelling", "position"], name="a_case_is_drawn_once")]


class DrawnLabel(models.Model):
    """A case counts as right only if all of its labels agree with the pick."""

    case = models.ForeignKey(DrawnCase, on_delete=models.CASCADE, related_name="labels")
    # Null where nobody can tell.
    label = models.TextField(null=True)  # noqa: DJ001
    # True if its author replaced it before any figure had shown what it did. Then it does not count.
    is_slip = models.BooleanField(default=False)
    person = models.TextField()
    note = models.TextField(default="")
    at = models.DateTimeField(auto_now_add=True)
