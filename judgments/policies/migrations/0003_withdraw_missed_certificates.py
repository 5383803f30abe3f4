from typing import Any

from django.db import migrations

RATES = {
    "max_error": "enforced_error",
    "max_false_approvals": "false_approvals",
    "max_false_blocks": "false_blocks",
}


def confirm(apps: Any, schema_editor: Any) -> None:
    """Earlier policies kept their held-out figures, but were not judged by them."""
    for policy in apps.get_model("policies", "PolicyVersion").objects.all():
        if not (held_out := policy.evidence.get("held_out")):
            continue
        bounds = [
            (*(held_out["rates"].get(RATES[name], {}).get("interval") or (0, 1)), limit)
            for name, limit in policy.evidence["targets"].items()
            if limit
        ]
        if any(low > limit for low, _, limit in bounds):
            policy.evidence |= {"confirmation": "missed", "withdrawn": policy.is_certified}
            policy.is_certified = False
        else:
            is_met = all(high <= limit for _, high, limit in bounds)
            policy.evidence["confirmation"] = "met" if is_met else "too_close_to_call"
        policy.save()


class Migration(migrations.Migration):
    dependencies = [("policies", "0002_measured_inputs")]

    operations = [migrations.RunPython(confirm, migrations.RunPython.noop)]
