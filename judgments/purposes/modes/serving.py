from typing import cast

from judgments.core.decisions import Mode
from judgments.core.telemetry import ServedPolicy
from judgments.core.thresholds import Fallback
from judgments.purposes.creating import version_of
from judgments.purposes.models import Purpose


def served_policy(purpose: Purpose) -> ServedPolicy:
    """Under ENFORCE this is what was signed off, whatever has been attached or started since."""
    in_force = purpose.enforcement or purpose
    policy, attempt = in_force.policy, in_force.attempt
    served = ServedPolicy(Mode(purpose.mode), is_default_mode=purpose.mode_set_at is None)
    if attempt and attempt.is_guard and not attempt.is_practice:
        served.fallback = cast(Fallback, attempt.fallback)
    if policy:
        served.version, served.definition = version_of(policy), policy.definition.definition
        served.served_model, served.kind = policy.served_model or None, policy.kind
        served.set_thresholds(policy.thresholds)
        served.fallback = cast(Fallback, policy.fallback) or served.fallback
    # An override may cite a practice attempt, or one under an earlier policy. Neither says what is enforced.
    if purpose.enforcement and attempt and attempt.policy == policy and not attempt.is_practice:
        served.version, served.served_model = attempt.version, attempt.served_model
    return served
