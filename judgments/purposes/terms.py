"""The terms of an attempt: what is judged, and against which limits."""

from dataclasses import dataclass, field

from judgments.core.limits import Limits
from judgments.core.thresholds import Fallback

RECENT_DAYS = 30
# What is proposed where nobody has set any limits.
USUAL_LIMIT, USUAL_FAILURE_RATE = 0.05, 0.02


@dataclass(frozen=True, kw_only=True)
class Terms:
    """Limits are shares: 0.05 is 5%. With a policy attached, the first three fields default to its own."""

    __pydantic_config__ = {"extra": "forbid"}

    version: str | None = None
    served_model: str | None = None
    fallback: Fallback | None = None
    max_false_approvals: float | None = None
    max_false_blocks: float | None = None
    max_enforced_error: float | None = None
    max_p95_ms: float
    max_failure_rate: float
    # Those that must each meet the error limits by themselves.
    scenarios: list[str] = field(default_factory=list)
    # Older records are no evidence.
    recent_days: int = RECENT_DAYS
    # A practice attempt draws from stand-in records, and can never open the gate.
    is_practice: bool = False

    @property
    def limits(self) -> Limits:
        return Limits(self.max_enforced_error, self.max_false_approvals, self.max_false_blocks)


RATE_TITLES = {
    "false_approvals": "False approvals",
    "false_blocks": "False blocks",
    "enforced_error": "Error on enforced",
}


def limited_rates(limits: Limits) -> dict[str, float]:
    shares = (limits.max_false_approvals, limits.max_false_blocks, limits.max_error)
    return {name: share for name, share in zip(RATE_TITLES, shares, strict=True) if share}
