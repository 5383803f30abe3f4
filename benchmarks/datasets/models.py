from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec
from django.db import models
from django.urls import reverse

from benchmarks.datasets.summary import Summary
from judgments.core.areas import AREAS
from judgments.core.cases import Case
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError, Problem
from judgments.core.words import excerpt

_CASES_A_QUERY = 5_000

read_case = msgspec.json.Decoder(Case).decode


def name_for_reviews(purpose: str) -> str:
    """A purpose's reviews make a dataset of this name, and an erasure looks for its copies there."""
    return f"{purpose[:150]} reviews".strip()


def case_id_of(record: int) -> str:
    return f"record-{record}"


class CompleteVersions(models.Manager["DatasetVersion"]):
    def get_queryset(self) -> models.QuerySet["DatasetVersion"]:
        return super().get_queryset().filter(is_complete=True)


class DatasetVersion(models.Model):
    """An immutable set of cases. Versions of one dataset share its name."""

    name = models.TextField()
    # Given once every case is stored.
    number = models.PositiveIntegerField(null=True)
    # Of the file as it was given.
    sha256 = models.CharField(max_length=64)
    # Of the cases that were read from it, which also depend on the mapping and the split.
    cases_sha256 = models.CharField(max_length=64, default="")
    area = models.TextField(default=CUSTOM)
    case_count = models.PositiveIntegerField()
    is_example = models.BooleanField(default=False)
    # Cases are written in many short transactions, and nobody sees the version until the last.
    is_complete = models.BooleanField(default=True)
    # Set once it is deleted; see `benchmarks.removing`.
    remove_after = models.DateTimeField(null=True)
    summary_json = models.TextField(default="{}")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = CompleteVersions()
    with_incomplete = models.Manager["DatasetVersion"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_dataset_version")]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}" if self.number else self.name

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])

    @cached_property
    def summary(self) -> Summary:
        return msgspec.json.decode(self.summary_json, type=Summary)

    @property
    def splits(self) -> dict[str, int]:
        """The number of cases in each named split."""
        return self.summary.splits

    @property
    def labels(self) -> dict[str, int]:
        """How often each label occurs, over all questions, the commonest first."""
        return self.summary.labels

    @property
    def has_leaks(self) -> bool:
        """Whether a group or an input lies in two splits, so that one split cannot test another."""
        return self.summary.has_leaks

    @cached_property
    def first_case(self) -> Case:
        return self.cases_between(0, 1).get(0, Case(None))

    @property
    def has_inputs(self) -> bool:
        """Imported results may bring labels alone, with no input or only a stub of one."""
        return not AREAS[self.area].is_blank(self.first_case.input)

    @property
    def has_baseline(self) -> bool:
        """Whether today's decisions are known: from the file, or as a built-in area's own rule."""
        is_recorded = bool(self.summary.mapping.get("baseline")) or self.first_case.baseline is not None
        return is_recorded or self.area != CUSTOM

    def newer_versions(self) -> models.QuerySet["DatasetVersion"]:
        """The newest first."""
        return DatasetVersion.objects.filter(name=self.name, number__gt=self.number).order_by("-number")

    def stored_cases(self, split: str = "") -> models.QuerySet["StoredCase"]:
        cases = StoredCase.objects.filter(dataset=self).order_by("position")
        return cases.filter(split=split) if split else cases

    def cases_between(self, start: int, stop: int, split: str = "") -> dict[int, Case]:
        """By position."""
        rows = self.stored_cases(split).filter(position__gte=start, position__lt=stop)
        return {position: read_case(content) for position, content in rows.values_list("position", "content")}

    def each_case(self, split: str = "", at_once: int = _CASES_A_QUERY) -> Iterator[tuple[int, Case]]:
        """Each after its position, in flat memory."""
        for start in range(0, self.case_count, at_once):
            yield from self.cases_between(start, start + at_once, split).items()

    def each_case_at(self, positions: Iterable[int]) -> Iterator[tuple[int, Case]]:
        """Like `each_case`. Raises `InputError` for a position that the version does not have."""
        wanted = sorted(set(positions))
        for position in wanted:
            if not 0 <= position < self.case_count:
                cause = f"{self} has no case at position {position}."
                raise InputError(Problem(cause, f"They run from 0 to {self.case_count - 1}.", field="position"))
        for start in range(0, len(wanted), _CASES_A_QUERY):
            for stored in self.stored_cases().filter(position__in=wanted[start : start + _CASES_A_QUERY]):
                yield stored.position, stored.case

    def cases_at(self, positions: Iterable[int]) -> dict[int, Case]:
        return dict(self.each_case_at(positions))

    def case_at(self, position: int) -> Case:
        return self.cases_at([position])[position]


class DeletedVersion(models.Model):
    """Keeps a number from being given out again: an export or a report may still name it."""

    name = models.TextField()
    number = models.PositiveIntegerField()


class StoredCase(models.Model):
    dataset = models.ForeignKey(DatasetVersion, on_delete=models.CASCADE, db_index=False)
    # From 0, without gaps, in the order of the file.
    position = models.PositiveIntegerField()
    split = models.TextField(default="")
    # These two repeat parts of the content, as JSON text, so that cases can be found by them.
    scenario = models.TextField(default="null")
    labels = models.TextField(default="[]")
    # The whole `Case` as JSON text, which keeps the order of keys.
    content = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "position"], name="one_case_a_position")]

    def __str__(self) -> str:
        return self.case.id

    def get_absolute_url(self) -> str:
        return reverse("dataset-case", args=[self.dataset_id, self.position])

    @property
    def label_list(self) -> list[str]:
        return msgspec.json.decode(self.labels, type=list[str])

    @property
    def excerpt(self) -> str:
        return excerpt(self.case.input)

    @cached_property
    def case(self) -> Case:
        return read_case(self.content)
