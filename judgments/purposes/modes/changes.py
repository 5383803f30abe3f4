"""Changing the mode. Only a person does that, and each change is logged."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from msgspec import to_builtins

from judgments.accounts.models import Role, User
from judgments.core.decisions import Mode
from judgments.core.typed_text import checked_text
from judgments.purposes import audit
from judgments.purposes.conflicts import Blocker, ConflictError
from judgments.purposes.gate.assessment import Gate, assess_gate
from judgments.purposes.gate.documents import gate_document
from judgments.purposes.models import Alert, Attempt, AuditEvent, Purpose
from judgments.purposes.overview import overview_of
from judgments.purposes.watch.assessment import assess_watch
from judgments.purposes.watch.events import halting_alerts
from judgments.purposes.watch.reviewed import promise
from judgments.purposes.watch.starting import WatchTerms, begin, lasting_watch, next_watch

CHECKLIST = {
    "data_sources": "Data sources: the inputs are production's own, and may be sent to this model.",
    "permissions": "Permissions: the application's own checks stay in place; a decision grants nothing new.",
    "failure_handling": "Failure handling: the application applies the fallback on a timeout or an error.",
}


@dataclass(frozen=True)
class Signature:
    admin: str
    checklist: Collection[str]
    # The number of the attempt that the signer was looking at.
    attempt: int | None
    watch_terms: WatchTerms


def sign_off(purpose: Purpose, signature: Signature) -> None:
    """Enforce on evidence."""
    # Before the lock, so that an alert which it raises outlasts a refusal.
    assess_watch(purpose)
    with purpose.locked():
        gate = assess_gate(purpose)
        check_sign_off(gate, signature)
        summary = f"From {purpose.mode} to ENFORCE, on {gate.counted:,} reviews of {gate.attempt}."
        enforce(purpose, audit.Action.SIGN_OFF, signature.admin, summary, gate, signature.watch_terms)


def override(purpose: Purpose, admin: str, reason: str) -> None:
    """Enforce without the evidence. It shows as an override until a sign-off or a rollback ends it."""
    reason = checked_text(reason, "reason", is_required=True)
    with purpose.locked():
        enforce(purpose, audit.Action.OVERRIDE, admin, reason, assess_gate(purpose), WatchTerms())


def stop_enforcing(purpose: Purpose, actor: str, mode: Mode = Mode.SHADOW) -> None:
    """Go to SHADOW or OFF. Nothing ever stands in the way of that."""
    if mode == Mode.ENFORCE:
        raise ValueError("ENFORCE takes a sign-off or an override")
    with purpose.locked():
        summary = f"From {purpose.mode} to {mode}."
        if purpose.mode == Mode.ENFORCE:
            overview = overview_of(purpose)
            evidence = {"gate": to_builtins(gate_document(overview.gate)), "alerts": overview.alerts}
            event = audit.log(purpose, audit.Action.ROLLBACK, actor, summary, evidence, purpose.enforcement)
            _set_mode(purpose, mode, event)
        elif purpose.mode != mode or purpose.mode_set_at is None:
            # A person's choice of SHADOW lowers an application's own ENFORCE, which the default does not.
            summary = summary if purpose.mode != mode else f"Chose {mode}, which was the default."
            _set_mode(purpose, mode, audit.log(purpose, audit.Action.MODE, actor, summary))


def needs_another_signer(attempt: Attempt, signer: str) -> bool:
    """A token without an owner cannot show that a second person holds it."""
    admins = {user.username for user in User.objects.filter(is_active=True) if user.may(Role.ADMIN)}
    return len(admins) > 1 and (signer == attempt.started_by or signer not in admins)


def check_sign_off(gate: Gate, signature: Signature) -> None:
    if blockers := gate.blockers or list(_sign_off_blockers(gate, signature)):
        raise ConflictError(*blockers)


def _sign_off_blockers(gate: Gate, signature: Signature) -> Iterator[Blocker]:
    assert gate.attempt is not None
    if signature.attempt not in (None, gate.attempt.number):
        yield Blocker(
            "attempt_changed", "Another sample has been started meanwhile.", "Read its evidence first."
        )
    if missing := [item for item in CHECKLIST if item not in signature.checklist]:
        yield Blocker("checklist", "The checklist is not confirmed.", f"Confirm {', '.join(missing)}.")
    watch = lasting_watch(gate.attempt.purpose, gate.attempt)
    if watch and watch.alerts.filter(cause=Alert.Cause.LIMIT, acknowledged_at=None).exists():
        yield Blocker("watch", "The watch has found a limit broken.", "Acknowledge its alert first.")
    if needs_another_signer(gate.attempt, signature.admin):
        text = f"{gate.attempt.started_by} set these limits, and a second person must sign off."
        yield Blocker("second_person", text, "Ask another admin, signed in or with a token of their own.")


def enforce(
    purpose: Purpose, action: audit.Action, admin: str, summary: str, gate: Gate, terms: WatchTerms
) -> None:
    confirmed = list(CHECKLIST.values()) if action == audit.Action.SIGN_OFF else []
    if halting_alerts(purpose).exists():
        # What has been sent to the fallback does not stay in force beside its successor.
        purpose.outgoing = None
    watch = lasting_watch(purpose, gate.attempt) or next_watch(purpose)
    terms.apply_to(watch)
    watching = {
        "weekly_reviews": watch.weekly_reviews,
        "falls_back": watch.falls_back,
        "promise": promise(gate.attempt, watch.weekly_reviews) if gate.attempt else "",
    }
    evidence = {"gate": to_builtins(gate_document(gate)), "checklist": confirmed, "watch": watching}
    _set_mode(purpose, Mode.ENFORCE, audit.log(purpose, action, admin, summary, evidence))
    begin(watch, purpose)


def _set_mode(purpose: Purpose, mode: Mode, event: AuditEvent) -> None:
    purpose.mode, purpose.mode_set_at, purpose.in_other_mode = mode.value, event.at, 0
    purpose.enforcement = event if mode == Mode.ENFORCE else None
    purpose.outgoing = purpose.outgoing if mode == Mode.ENFORCE else None
    purpose.save(update_fields=["mode", "mode_set_at", "in_other_mode", "enforcement", "outgoing"])
