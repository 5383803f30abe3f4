from typing import Any

import msgspec
from django.db import models
from django.urls import reverse

from judgments.core.backends.base import BackendSpec


class Protocol(models.TextChoices):
    SYSTEM_ONE = "systemone", "System One"
    CHAT = "chat", "Chat Completions"
    DECISIONS = "decisions", "OpenAI Decisions"
    WORKFLOW = "workflow", "Workflow"


class SavedBackend(models.Model):
    name = models.CharField(max_length=60, unique=True)
    protocol = models.CharField(max_length=20, choices=Protocol)
    url = models.TextField()
    model = models.CharField(max_length=200)
    region = models.CharField(max_length=100, blank=True)
    usd_per_million_input = models.FloatField(null=True, blank=True)
    usd_per_million_output = models.FloatField(null=True, blank=True)
    usd_per_million_cached_input = models.FloatField(null=True, blank=True)
    requests_per_minute = models.PositiveIntegerField(null=True, blank=True)
    # JSON kept as text, like all of users' JSON.
    options_json = models.TextField(default="{}")
    # At most one of these two is set.
    encrypted_key = models.TextField(blank=True)
    key_variable = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["name"]

    def get_absolute_url(self) -> str:
        return reverse("backends") + f"#backend-{self.pk}"

    @property
    def has_key(self) -> bool:
        return bool(self.encrypted_key or self.key_variable)

    @property
    def options(self) -> dict[str, Any]:
        return msgspec.json.decode(self.options_json, type=dict[str, Any])

    @property
    def spec(self) -> BackendSpec:
        optional = {"key_variable": self.key_variable or None, "region": self.region or None}
        fields = vars(self) | optional | {"saved_id": self.pk, "options": self.options}
        return msgspec.convert(fields, BackendSpec)
