"""Promotion is a sign-off. The earlier one stays in force beside it, until every application has moved."""

from collections.abc import Collection

from judgments.purposes import audit
from judgments.purposes.challenger.standing import assess_challenger, current_challenger
from judgments.purposes.conflicts import Blocker, ConflictError
from judgments.purposes.gate.pool import LATEST_RECORDS, cohorts_of, latest_records
from judgments.purposes.models import Purpose
from judgments.purposes.modes import changes
from judgments.purposes.watch.starting import WatchTerms

HANDOVER = Blocker("handover", "The last promotion's handover is still open.", "End it first.")


def promote(
    purpose: Purpose, admin: str, checklist: Collection[str], attempt_number: int | None, terms: WatchTerms
) -> None:
    """In one transaction, so that every policy that is ever served is a signed one."""
    with purpose.locked():
        challenger = current_challenger(purpose)
        gate, attempt = assess_challenger(purpose, challenger), challenger.attempt
        changes.check_sign_off(gate, admin, checklist, attempt_number)
        if purpose.outgoing:
            raise ConflictError(HANDOVER)
        attempt.is_on_trial = False
        attempt.save(update_fields=["is_on_trial"])
        purpose.outgoing, purpose.challenger = purpose.enforcement, None
        purpose.attempt, purpose.policy = attempt, attempt.policy
        purpose.save(update_fields=["outgoing", "challenger", "attempt", "policy"])
        summary = f"Promoted the challenger {challenger}, on {gate.counted:,} reviews of {attempt}."
        changes.enforce(purpose, audit.Action.SIGN_OFF, admin, summary, gate, terms)


def end_handover(purpose: Purpose, actor: str) -> None:
    """From now on the earlier model's answers are undecided."""
    with purpose.locked():
        if (outgoing := purpose.outgoing) is None:
            raise ConflictError("No handover is open.")
        purpose.outgoing = None
        purpose.save(update_fields=["outgoing"])
        judged = outgoing.attempt.judged if outgoing.attempt else "the earlier model"
        audit.log(purpose, audit.Action.HANDOVER, actor, f"From now on {judged} is not enforced.")


def progress_of_handover(purpose: Purpose) -> tuple[int, int]:
    """Of the latest records since the promotion: how many are not the new model's, and how many there are."""
    assert purpose.enforcement is not None
    assert purpose.enforcement.attempt is not None
    live = purpose.live_cohorts
    moved = set(cohorts_of(purpose.enforcement.attempt, live))
    latest = [cohort for cohort, at in latest_records(live, LATEST_RECORDS) if at >= purpose.enforcement.at]
    return sum(cohort not in moved for cohort in latest), len(latest)
