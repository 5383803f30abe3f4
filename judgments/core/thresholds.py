"""Where an answer turns into an action. The comparisons take a number or a whole array of them."""

from typing import Any, Literal, Self

import msgspec

from judgments.core.errors import InputError

# What a guard does with a case that the backend did not decide.
Fallback = Literal["deny", "allow", "escalate"]


class Thresholds(msgspec.Struct, frozen=True, omit_defaults=True):
    """A part that is None leaves the definition's own gate in place."""

    # Cuts on P(yes): no below `low`, yes at or above `high`, abstain between.
    low: float | None = None
    high: float | None = None
    # The least score at which a choice or a level is enforced.
    minimum: float | None = None

    @classmethod
    def parse(cls, threshold: float | None = None, band: tuple[float, float] | None = None) -> Self:
        if threshold is not None and band is not None:
            raise InputError("Give a threshold or a band, not both.")
        if band is not None:
            # A cut above 1 is how a band says that it never answers yes.
            if not 0 <= band[0] <= band[1] <= 2 or band[0] > 1.01:
                raise InputError(
                    f"A band is two probabilities, the lower first, not {band[0]} and {band[1]}."
                )
            return cls(low=band[0], high=band[1])
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"A threshold lies between 0 and 1, and {threshold} does not.")
        return cls(low=threshold, high=threshold, minimum=threshold)

    def over(self, other: "Thresholds") -> "Thresholds":
        """These thresholds, with the other's wherever these say nothing."""
        band = other if self.high is None else self
        return Thresholds(band.low, band.high, other.minimum if self.minimum is None else self.minimum)

    def says_yes(self, probability: Any) -> Any:
        return probability >= self.high

    def says_no(self, probability: Any, *, at_low: bool = False) -> Any:
        if at_low and self.low != self.high:
            return probability <= self.low
        return probability < self.low

    def is_sure(self, score: Any) -> Any:
        return score >= self.minimum
