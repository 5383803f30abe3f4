from typing import Any

from judgments.purposes.models import AuditEvent, Purpose

Action = AuditEvent.Action
TAKEN_OUT = (Action.ERASED, Action.UPLOAD_DELETED, Action.DELETED)


def log(
    purpose: Purpose,
    action: Action,
    actor: str,
    summary: str,
    evidence: Any = None,
    about: AuditEvent | None = None,
) -> AuditEvent:
    """It cites the purpose's current attempt and policy, or those of the event that it is `about`."""
    return AuditEvent.objects.create(
        purpose=purpose,
        action=action,
        actor=actor,
        summary=summary,
        attempt_id=(about and about.attempt_id) or purpose.attempt_id,
        policy_id=(about or purpose).policy_id,
        evidence=evidence,
    )
