from typing import cast

from judgments.core.decisions import Mode
from judgments.core.definitions import Definition
from judgments.core.questions import Choice
from judgments.core.telemetry import HALTED_VERSION, ServedPolicy, SignedBackend
from judgments.core.thresholds import Fallback
from judgments.purposes.creating import version_of
from judgments.purposes.models import AuditEvent, Challenger, Purpose
from judgments.purposes.watch.events import halting_alerts


def served_policy(purpose: Purpose) -> ServedPolicy:
    """Under ENFORCE this is what was signed off, whatever has been attached or started since."""
    served = _served(purpose, purpose.enforcement or purpose)
    if purpose.outgoing:
        served.previous = _served(purpose, purpose.outgoing)
    return halted(served) if purpose.enforcement and halting_alerts(purpose).exists() else served


def halted(signed: ServedPolicy) -> ServedPolicy:
    """What is served while a broken limit sends everything to the fallback.

    A client that ignores `suspended` gets a question that no input can be put to, and so falls back too.
    """
    question = Choice(instructions="Is a limit broken?", criteria={"broken": "Yes", "holding": "No"})
    unanswerable = Definition(HALTED_VERSION, {"halted": question}, input=["(a limit is broken)"])
    fallback = signed.fallback or (signed.definition or unanswerable).fallback
    return ServedPolicy(Mode.ENFORCE, HALTED_VERSION, unanswerable, fallback=fallback, suspended=signed)


def _served(purpose: Purpose, in_force: AuditEvent | Purpose) -> ServedPolicy:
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
    if attempt is None or attempt.policy != policy or attempt.is_practice:
        return served
    promoted = Challenger.promoted_like(attempt)
    if purpose.enforcement or (promoted and policy):
        served.version, served.served_model = attempt.version, attempt.served_model
    if spec := promoted and promoted.spec:
        served.backend = SignedBackend(spec.protocol, spec.model, spec.url, spec.options)
    return served
