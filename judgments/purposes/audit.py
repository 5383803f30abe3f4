from typing import Any

from judgments.purposes.models import AuditEvent, Purpose

Action = AuditEvent.Action


def log(purpose: Purpose, action: Action, actor: str, summary: str, evidence: Any = None) -> AuditEvent:
    return AuditEvent.objects.create(
        purpose=purpose,
        action=action,
        actor=actor,
        summary=summary,
        attempt_id=purpose.attempt_id,
        policy_id=purpose.policy_id,
        evidence=evidence,
    )
