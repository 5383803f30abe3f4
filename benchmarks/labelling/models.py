from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import msgspec
from django.db import models, transaction
from django.urls import reverse

from benchmarks.datasets.models import DatasetVersion
from benchmarks.labelling.provenance import Origin, Provenance, Unsampled
from judgments.core.areas import BUILT_IN
from judgments.core.errors import InputError
from judgments.definitions.models import DefinitionVersion


class Draft(models.Model):
    """Changes to the labels of one dataset version. Once published, it is the record of the next."""

    # While it is open. Everybody who labels a version shares its one draft.
    base = models.OneToOneField(DatasetVersion, null=True, on_delete=models.CASCADE, related_name="draft")
    # Once it is published.
    made_from = models.ForeignKey(DatasetVersion, null=True, on_delete=models.SET_NULL, related_name="+")
    published = models.OneToOneField(
        DatasetVersion, null=True, on_delete=models.CASCADE, related_name="made_by"
    )
    published_by = models.TextField(default="")
    provenance_json = models.TextField(default="{}")
    # What is asked. Without one, the questions are proposed from the labels.
    definition = models.ForeignKey(DefinitionVersion, null=True, on_delete=models.SET_NULL, related_name="+")
    # How many of the cases that lacked a label are done, in random order and without a gap.
    reach = models.PositiveIntegerField(default=0)
    started_by = models.TextField()
    started_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name, verbose_name_plural = "record of label changes", "records of label changes"

    def __str__(self) -> str:
        return f"draft of {self.base}" if self.base else f"changes that made {self.published}"

    def get_absolute_url(self) -> str:
        return reverse("draft", args=[self.pk])

    @property
    def dataset(self) -> DatasetVersion:
        """The version that it changes, or the one that it became."""
        dataset = self.base or self.published
        assert dataset
        return dataset

    @property
    def lacks_questions(self) -> bool:
        """Whether nothing says what to ask: no definition, no built-in area and no label."""
        return not (self.definition or self.dataset.area in BUILT_IN or self.dataset.labels)

    @cached_property
    def provenance(self) -> Provenance:
        return msgspec.json.decode(self.provenance_json, type=Provenance)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time, and only while it is open."""
        with transaction.atomic():
            row = Draft.objects.select_for_update().filter(pk=self.pk, published=None)
            if not (found := row.values_list("reach", flat=True)[:1]):
                raise InputError("This draft has been published or discarded.")
            self.reach = found[0]
            yield


class Change(models.Model):
    """Append-only. The latest for a case and question holds."""

    draft = models.ForeignKey(Draft, on_delete=models.CASCADE, related_name="changes", db_index=False)
    position = models.PositiveIntegerField()
    # A question's name or a call's id. Empty where a case has one plain label.
    question = models.TextField(default="")
    # Null stands for no label.
    before = models.TextField(null=True)  # noqa: DJ001
    label = models.TextField(null=True)  # noqa: DJ001
    origin = models.TextField(choices=[(origin.value, origin.words) for origin in Origin])
    prompted_by = models.JSONField(default=list)
    person = models.TextField()
    note = models.TextField(default="")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["draft", "position"])]


class Hold(models.Model):
    """A case that is on somebody's screen."""

    draft = models.ForeignKey(Draft, on_delete=models.CASCADE, related_name="holds", db_index=False)
    position = models.PositiveIntegerField()
    person = models.TextField()
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["draft", "position"], name="one_hold_a_case")]


def provenance_of(dataset: DatasetVersion) -> Provenance:
    """Empty for a version that was uploaded."""
    draft = Draft.objects.filter(published=dataset).first()
    return draft.provenance if draft else Provenance()


def unsampled_in(dataset: DatasetVersion) -> Unsampled:
    provenance, unlabelled = provenance_of(dataset), dataset.summary.unlabelled
    added = {mark.position for mark in provenance.marks if mark.is_added and mark.label is not None}
    from_file = max(dataset.case_count - unlabelled - len(added), 0)
    passed_over = len(provenance.passed_over)
    return Unsampled(len(provenance.outside_sample), passed_over, from_file if unlabelled > passed_over else 0)
