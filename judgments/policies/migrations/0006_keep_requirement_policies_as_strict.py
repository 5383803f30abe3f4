import json
from typing import Any

from django.db import migrations


def tighten(apps: Any, schema_editor: Any) -> None:
    """The definition's own band used to hold beside such a policy's. What was enforced must not loosen."""
    for policy in apps.get_model("policies", "PolicyVersion").objects.exclude(high=None):
        definition = json.loads(policy.definition.content)
        if definition.get("area") != "requirements":
            continue
        settings = definition.get("settings", {})
        fail_at, pass_at = settings.get("fail_at", 0.2), settings.get("pass_at", 0.8)
        if policy.high >= pass_at and policy.low >= fail_at:
            continue
        # A single cut says no below it, and a band says no at its lower cut too.
        low = round(policy.low - 1e-9, 9) if policy.low == policy.high else policy.low
        policy.low, policy.high = max(low, fail_at), max(policy.high, pass_at)
        policy.is_certified = False
        policy.save()


class Migration(migrations.Migration):
    dependencies = [("policies", "0005_thresholds_by_class")]

    operations = [migrations.RunPython(tighten, migrations.RunPython.noop)]
