"""Whether to act on a verdict. It is a decision of its own, and never rewrites the conclusion."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from enum import StrEnum

import msgspec

from judgments.core.errors import InputError
from judgments.core.requirements.judgment import Conclusion
from judgments.core.requirements.verdict import Verdict

DEFAULT_POLICY = "default policy"


class Action(StrEnum):
    RELY = "RELY"
    ABSTAIN = "ABSTAIN"
    ESCALATE = "ESCALATE"


class Reliance(msgspec.Struct, frozen=True):
    # None where a policy broke; the reason then says how.
    action: Action | None
    reason: str
    decided_by: str
    at: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise InputError("A decision on reliance needs a reason.")


ReliancePolicy = Callable[[Verdict], tuple[Action | str, str]]


def default_policy(verdict: Verdict) -> tuple[Action, str]:
    if verdict.stand_in:
        reason = f"A stand-in ({verdict.stand_in}) answered, which is no evidence about the work."
        return Action.ESCALATE, reason
    if verdict.jury and any(backend.protocol == "local" for backend in verdict.jury.backends):
        reason = "The local model compares wording, and cannot tell whether a requirement is met."
        return Action.ESCALATE, reason
    if verdict.conclusion.is_conclusive:
        return Action.RELY, f"The verdict is conclusive: {verdict.tally}."
    return Action.ESCALATE, f"The verdict is not conclusive: {verdict.tally}."


def apply_policy(verdict: Verdict, policy: ReliancePolicy = default_policy) -> Reliance:
    """Runs the policy once, on a copy. One that breaks is recorded as failed beside the intact verdict."""
    name = DEFAULT_POLICY if policy is default_policy else getattr(policy, "__name__", "policy")
    try:
        action, reason = policy(msgspec.json.decode(msgspec.json.encode(verdict), type=Verdict))
        return Reliance(Action(action), reason, name)
    except Exception as error:
        return Reliance(None, f"The policy failed with {type(error).__name__}: {error}", name)


def is_approved(verdict: Verdict, decisions: Sequence[Reliance]) -> bool:
    """RELY on a FAIL trusts the rejection, so approval needs both. The latest decision stands."""
    return verdict.conclusion == Conclusion.PASS and bool(decisions) and decisions[-1].action == Action.RELY
