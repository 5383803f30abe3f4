"""Whether to act on a verdict. It is a decision of its own, and never rewrites the conclusion."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from enum import StrEnum

import msgspec
from msgspec.structs import replace

from judgments.core.areas.requirements.opinion import Conclusion, Status
from judgments.core.errors import InputError
from judgments.core.requirements.joining import vote
from judgments.core.requirements.verdict import Member, Verdict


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
    weak = [member.requirement.id for member in verdict.members if _is_weak_pass(member, verdict)]
    if weak and verdict.conclusion == Conclusion.PASS:
        reason = f"The panel passed {', '.join(weak)} with too little support: judges abstained or disagreed."
        return Action.ESCALATE, reason
    if verdict.conclusion in (Conclusion.PASS, Conclusion.FAIL):
        return Action.RELY, f"The verdict is conclusive: {verdict.tally}."
    return Action.ESCALATE, f"The verdict is not conclusive: {verdict.tally}."


def _is_weak_pass(member: Member, verdict: Verdict) -> bool:
    """Whether a panel's PASS is lost once those who abstained count too, and a score must reach `pass_at`."""
    panel = verdict.jury.panel if verdict.jury else None
    pass_at = verdict.thresholds.high if verdict.thresholds else None
    if panel is None or pass_at is None or member.judgment.status != Status.PASS:
        return False
    opinions = [attempt.judgment for attempt in member.attempts]
    strict = [replace(each, status=Status.FAIL) if each.status == Status.ABSTAIN else each for each in opinions]
    return vote(replace(panel, threshold=pass_at), strict).status != Status.PASS


def apply_policy(verdict: Verdict, policy: ReliancePolicy = default_policy) -> Reliance:
    """Runs the policy once, on a copy. One that breaks is recorded as failed beside the intact verdict."""
    name = "default policy" if policy is default_policy else getattr(policy, "__name__", "policy")
    try:
        action, reason = policy(msgspec.json.decode(msgspec.json.encode(verdict), type=Verdict))
        return Reliance(Action(action), reason, name)
    except Exception as error:
        return Reliance(None, f"The policy failed with {type(error).__name__}: {error}", name)


def is_approved(verdict: Verdict, decisions: Sequence[Reliance]) -> bool:
    """RELY on a FAIL trusts the rejection, so approval needs both. The latest decision stands."""
    return verdict.conclusion == Conclusion.PASS and bool(decisions) and decisions[-1].action == Action.RELY
