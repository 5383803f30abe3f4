"""Promotion is a sign-off. The earlier one stays in force beside it, until every application has moved."""

from msgspec import Struct

from judgments.purposes import audit
from judgments.purposes.challenger.standing import assess_challenger, current_challenger
from judgments.purposes.conflicts import Blocker, ConflictError
from judgments.purposes.gate.pool import LATEST_RECORDS, cohorts_of, latest_records
from judgments.purposes.models import Purpose
from judgments.purposes.modes import changes

HANDOVER = Blocker("handover", "The last promotion's handover is still open.", "End it first.")


class Handover(Struct):
    # What stays enforced beside the promoted model.
    outgoing: str
    # Of the latest records since the promotion, those that the promoted model did not make.
    not_moved: int
    records: int


def promote(purpose: Purpose, signature: changes.Signature) -> None:
    """In one transaction, so that every policy that is ever served is a signed one."""
    with purpose.locked():
        challenger = current_challenger(purpose)
        gate, attempt = assess_challenger(purpose, challenger), challenger.attempt
        changes.check_sign_off(gate, signature)
        if purpose.outgoing:
            raise ConflictError(HANDOVER)
        attempt.is_on_trial = False
        attempt.save(update_fields=["is_on_trial"])
        purpose.outgoing, purpose.challenger = purpose.enforcement, None
        purpose.attempt, purpose.policy = attempt, attempt.policy
        purpose.save(update_fields=["outgoing", "challenger", "attempt", "policy"])
        summary = f"Promoted the challenger {challenger}, on {gate.counted:,} reviews of {attempt}."
        changes.enforce(purpose, audit.Action.SIGN_OFF, signature.admin, summary, gate, signature.watch_terms)


def end_handover(purpose: Purpose, actor: str) -> None:
    """From now on the earlier model's answers are undecided."""
    with purpose.locked():
        if (outgoing := purpose.outgoing) is None:
            raise ConflictError("No handover is open.")
        purpose.outgoing = None
        purpose.save(update_fields=["outgoing"])
        judged = outgoing.attempt.judged if outgoing.attempt else "the earlier model"
        audit.log(purpose, audit.Action.HANDOVER, actor, f"From now on {judged} is not enforced.")


def handover_of(purpose: Purpose) -> Handover | None:
    if (outgoing := purpose.outgoing) is None:
        return None
    assert purpose.enforcement is not None
    assert purpose.enforcement.attempt is not None
    live = purpose.live_cohorts
    moved = set(cohorts_of(purpose.enforcement.attempt, live))
    latest = [cohort for cohort, at in latest_records(live, LATEST_RECORDS) if at >= purpose.enforcement.at]
    judged = outgoing.attempt.judged if outgoing.attempt else "what the override enforced"
    return Handover(judged, sum(cohort not in moved for cohort in latest), len(latest))
