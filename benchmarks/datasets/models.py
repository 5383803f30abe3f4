import msgspec
from django.db import models

from judgments.core.cases import Case
from judgments.core.definitions import CUSTOM

_read_case = msgspec.json.Decoder(Case).decode


class DatasetVersion(models.Model):
    """An immutable set of cases. Versions of one dataset share its name."""

    name = models.TextField()
    number = models.PositiveIntegerField()
    # Of the file as it was given.
    sha256 = models.CharField(max_length=64)
    area = models.TextField(default=CUSTOM)
    case_count = models.PositiveIntegerField()
    is_example = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_dataset_version")]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"

    def stored_cases(self, split: str = "") -> models.QuerySet["StoredCase"]:
        cases = StoredCase.objects.filter(dataset=self).order_by("position")
        return cases.filter(split=split) if split else cases

    def cases_between(self, start: int, stop: int, split: str = "") -> dict[int, Case]:
        """By position."""
        rows = self.stored_cases(split).filter(position__gte=start, position__lt=stop)
        return {position: _read_case(content) for position, content in rows.values_list("position", "content")}


class StoredCase(models.Model):
    dataset = models.ForeignKey(DatasetVersion, on_delete=models.CASCADE, db_index=False)
    # From 0, without gaps, in the order of the file.
    position = models.PositiveIntegerField()
    split = models.TextField(default="")
    # The whole `Case` as JSON text, which keeps the order of keys.
    content = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "position"], name="one_case_a_position")]

    def __str__(self) -> str:
        return self.case.id

    @property
    def case(self) -> Case:
        return _read_case(self.content)
