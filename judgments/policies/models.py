from django.db import models

from judgments.core.thresholds import Thresholds
from judgments.definitions.models import DefinitionVersion


class PolicyVersion(models.Model):
    """Immutable: thresholds and a fallback, for one definition version and served model."""

    name = models.TextField()
    number = models.PositiveIntegerField()
    definition = models.ForeignKey(DefinitionVersion, on_delete=models.PROTECT)
    # The kind of item that the thresholds were chosen for.
    kind = models.TextField()
    served_model = models.TextField()
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    minimum = models.FloatField(null=True)
    fallback = models.TextField()
    is_certified = models.BooleanField()
    # True if the evidence came from synthetic, replayed or example data.
    is_stand_in = models.BooleanField()
    # A snapshot, so that the policy outlives its run: "run", "dataset_sha256", "score_histogram" (20 counts)...
    evidence = models.JSONField()
    created_by = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_policy_version")]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.low, self.high, self.minimum)
