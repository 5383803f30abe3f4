from contextlib import suppress
from functools import cached_property

import msgspec
from django.db import IntegrityError, models, transaction

from benchmarks.datasets.models import DatasetVersion
from benchmarks.results.recipe import Recipe, has_band, has_minimum
from benchmarks.runs.models import Run
from judgments.core.backends.specs import checked_name
from judgments.core.errors import InputError
from judgments.core.thresholds import Thresholds

# Every one is compared with every other backend, so the pairs grow with the square.
MAX_FOR_A_RUN = 8


class DerivedBackend(models.Model):
    """Only the recipe is stored: the answers are derived whenever the run is read."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="derived_backends")
    name = models.TextField()
    content = models.JSONField()
    created_by = models.TextField()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_derived_backend_a_name")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def recipe(self) -> Recipe:
        return msgspec.convert(self.content, Recipe)

    @classmethod
    def add(cls, run: Run, recipe: Recipe, name: str = "", by: str = "") -> "DerivedBackend":
        own = [backend.name for backend in run.backends.all()]
        recipe.check(own, run.definition.area.kinds)
        taken = [*own, *(derived.name for derived in run.derived_backends.all())]
        if len(taken) - len(own) >= MAX_FOR_A_RUN:
            raise InputError(f"A run can have {MAX_FOR_A_RUN} panels and cascades. Remove one first.")
        name = checked_name(name) if name else _free_name(recipe.rule, taken)
        content = msgspec.to_builtins(msgspec.structs.replace(recipe, thresholds=_in_force(run, recipe)))
        if name not in taken:
            with suppress(IntegrityError), transaction.atomic():
                return cls.objects.create(run=run, name=name, content=content, created_by=by)
        raise InputError(f"{run} already has a backend called “{name}”. Choose another name.")


def _free_name(rule: str, taken: list[str]) -> str:
    names = [rule, *(f"{rule}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in names if name not in taken)


def _in_force(run: Run, recipe: Recipe) -> Thresholds:
    cuts, kinds = recipe.thresholds.over(run.options.thresholds), run.definition.area.kinds
    band = cuts if has_band(kinds) else Thresholds()
    return Thresholds(band.low, band.high, cuts.minimum if has_minimum(kinds) else None)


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
        verbose_name, verbose_name_plural = "note of a threshold tried", "notes of thresholds tried"
        constraints = [models.UniqueConstraint(fields=["dataset", "at", "question"], name="each_look_once")]
