from typing import Any, NoReturn

from django.db import models

from judgments.policies.models import PolicyVersion


class AppendOnlyError(Exception):
    def __str__(self) -> str:
        return "The audit log cannot be changed."


class AppendOnlyRows(models.QuerySet[Any]):
    def update(self, **changes: Any) -> NoReturn:
        raise AppendOnlyError

    def delete(self) -> NoReturn:
        raise AppendOnlyError


class AuditEvent(models.Model):
    """Append-only. What it cites cannot be deleted either."""

    class Action(models.TextChoices):
        CREATED = "created"
        POLICY = "policy", "Policy changed"
        ATTEMPT = "attempt", "Sample started"
        CHALLENGER = "challenger", "Challenger changed"
        HANDOVER = "handover", "Handover ended"
        CORRECTION = "correction", "Review corrected"
        HAND_PICK = "hand-pick", "Record hand-picked"
        VETO_LIFTED = "veto-lifted", "Veto lifted"
        INPUTS_LOST = "inputs-lost", "Inputs given up"
        SIGN_OFF = "sign-off", "Signed off"
        OVERRIDE = "override", "Gate overridden"
        ROLLBACK = "rollback", "Rolled back"
        MODE = "mode", "Mode changed"
        ACKNOWLEDGED = "acknowledged", "Alert acknowledged"
        WATCH = "watch", "Watch changed"
        PRUNED = "pruned", "Records pruned"
        ERASED = "erased", "Inputs erased"
        UPLOAD_DELETED = "upload-deleted", "Upload deleted"
        DELETED = "deleted", "Purpose deleted"

    purpose = models.ForeignKey("Purpose", on_delete=models.PROTECT, related_name="audit_log")
    action = models.TextField(choices=Action.choices)
    actor = models.TextField()
    summary = models.TextField()
    # Those that were current at the time.
    attempt = models.ForeignKey("Attempt", null=True, on_delete=models.PROTECT)
    policy = models.ForeignKey(PolicyVersion, null=True, on_delete=models.PROTECT)
    # For a sign-off or an override: the gate and the checklist as they stood. For a rollback: gate and alerts.
    evidence = models.JSONField(null=True)
    at = models.DateTimeField(auto_now_add=True)

    objects = AppendOnlyRows.as_manager()

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding:
            raise AppendOnlyError
        super().save(*args, **options)

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        raise AppendOnlyError

    @property
    def is_override(self) -> bool:
        return self.action == self.Action.OVERRIDE
