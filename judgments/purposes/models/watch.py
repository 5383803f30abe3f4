"""The watch over an enforced purpose, the alerts that it raises, and how each purpose last stood."""

from django.db import models
from django.urls import reverse

from judgments.purposes.models.audit import AuditEvent
from judgments.purposes.models.purposes import Purpose
from judgments.purposes.models.reviews import Draw

WEEKLY_REVIEWS = 50


class Watch(models.Model):
    """It lasts for as long as one version and model is enforced."""

    purpose = models.ForeignKey(Purpose, on_delete=models.CASCADE, related_name="watches")
    enforcement = models.OneToOneField(AuditEvent, on_delete=models.CASCADE, related_name="+")
    started_at = models.DateTimeField()
    weekly_reviews = models.PositiveIntegerField(default=WEEKLY_REVIEWS)
    # Whether a broken limit sends everything to the fallback.
    falls_back = models.BooleanField(default=False)
    # By day, the `Profile` of the traffic that was signed, as JSON.
    signed_days = models.TextField(default="{}")
    # Those that were drawn from recent traffic. The detector reads no others.
    draws = models.ManyToManyField(Draw, related_name="watches")
    # By an alert's subject, the last draw before it was acknowledged. Its detector starts again after that.
    restarts = models.JSONField(default=dict)


class Alert(models.Model):
    """Something that a person must look at. It is open until one acknowledges it."""

    class Cause(models.TextChoices):
        LIMIT = "limit", "A limit is broken"
        VETO = "veto", "A hand-picked record showed a mistake"
        MODEL = "model", "The model or version has changed"
        COVERAGE = "coverage", "Coverage has moved"
        PICKS = "picks", "The mix of picks has moved"
        SCORES = "scores", "The scores have moved"
        SILENCE = "silence", "Traffic has stopped"
        MODE = "mode", "An application is not enforcing"
        TERMS = "terms", "The terms differ from those in force"
        RECEIPTS = "receipts", "Receipts contradict the decisions"

    purpose = models.ForeignKey(Purpose, on_delete=models.CASCADE, related_name="alerts")
    watch = models.ForeignKey(Watch, null=True, on_delete=models.CASCADE, related_name="alerts")
    cause = models.TextField(choices=Cause.choices)
    # Tells apart the alerts of one cause: which limit, which model.
    subject = models.TextField(default="")
    # It never quotes an input or a label, so it can be sent anywhere.
    text = models.TextField()
    # When the trouble began, as far as can be told, and when it was noticed.
    started_at = models.DateTimeField()
    raised_at = models.DateTimeField(auto_now_add=True)
    # The primary keys of some records that show it. They may have been pruned since.
    records = models.JSONField(default=list)
    # While the trouble lasts it raises no second alert, acknowledged or not.
    is_ongoing = models.BooleanField(default=True)
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.TextField(default="")
    reason = models.TextField(default="")

    def get_absolute_url(self) -> str:
        return reverse("alert", args=[self.purpose_id, self.pk])

    @property
    def is_open(self) -> bool:
        return self.acknowledged_at is None

    @property
    def remedy(self) -> tuple[str, str] | None:
        """A button and its address, where another model may help."""
        page = reverse("challenger", args=[self.purpose_id])
        if self.cause == self.Cause.MODEL:
            # Its subject names the version and the model as a query does.
            return "Try it as challenger", f"{page}?{self.subject}"
        return ("Try a challenger", page) if self.cause == self.Cause.LIMIT else None


class Standing(models.Model):
    """What the last check of a purpose found, for pages that show many purposes."""

    purpose = models.OneToOneField(Purpose, on_delete=models.CASCADE, primary_key=True)
    gate_state = models.TextField()
    # Empty outside ENFORCE.
    watch_state = models.TextField()
    # From then on a watch that was holding is overdue, even if nothing checks it again.
    overdue_at = models.DateTimeField(null=True)
    open_alerts = models.PositiveIntegerField()
    is_stand_in = models.BooleanField()
    # A `Glance`, as JSON.
    glance = models.TextField()
    checked_at = models.DateTimeField()
