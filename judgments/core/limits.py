"""The mistakes that a team can accept. A certificate and a gate promise to stay within them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

from judgments.core.errors import InputError, Problem

SMALLEST_LIMIT = 1e-9

# By each limit's name in a page's address and form.
_WORDS = {"error": "error on enforced cases", "approvals": "false approvals", "blocks": "false blocks"}


@dataclass(frozen=True)
class Limits:
    """Each is a share, or None where no limit is set."""

    # Of the decisions that are enforced, those that are wrong.
    max_error: float | None = None
    # Of the actions that should be stopped, those that go ahead, by an answer or by the fallback.
    max_false_approvals: float | None = None
    # Of the actions that should go ahead, those that are stopped, by an answer or by the fallback.
    max_false_blocks: float | None = None

    def __post_init__(self) -> None:
        check_shares(**asdict(self))
        if not self.percentages:
            raise InputError("State either the highest error, or the highest false approvals and false blocks.")

    @classmethod
    def from_percentages(cls, percentages: Mapping[str, float | None]) -> Self | None:
        given = [percentages.get(name) for name in _WORDS]
        if all(value is None for value in given):
            return None
        if not all(value is None or 0 < value < 100 for value in given):
            raise InputError("A target is a percentage above 0 and below 100.")
        return cls(*(value and round(value / 100, 12) for value in given))

    @property
    def percentages(self) -> dict[str, str]:
        shares = (self.max_error, self.max_false_approvals, self.max_false_blocks)
        return {name: f"{share * 100:.10g}" for name, share in zip(_WORDS, shares, strict=True) if share}

    def __str__(self) -> str:
        return " and ".join(f"at most {value}% {_WORDS[name]}" for name, value in self.percentages.items())


def check_shares(**shares: float | None) -> None:
    """Refuse a limit or a delta that is not strictly between 0 and 1."""
    for name, share in shares.items():
        if share is not None and not SMALLEST_LIMIT <= share < 1:
            cause = f"{share:g} is not between {SMALLEST_LIMIT:.9f} and 1."
            raise InputError(Problem(cause, "Give a share, such as 0.05 for 5%.", field=name))
