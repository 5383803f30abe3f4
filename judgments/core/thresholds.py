"""Where an answer turns into an action. The comparisons take a number or a whole array of them."""

import math
from typing import Annotated, Any, Literal, Self

import msgspec

from judgments.core.errors import InputError, Problem

Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]

# What a guard does with a case that the backend did not decide.
Fallback = Literal["deny", "allow", "escalate"]

# By class: the least score at which a pick of it is automated, or None for never.
ByClass = tuple[tuple[str, float | None], ...]

# Probabilities are rounded to this, because backends emit 0.47000000000000003 for 0.47.
DECIMALS = 9


def just_above(probability: float) -> float:
    """The lowest cut that this probability does not reach."""
    return round(probability + 10.0**-DECIMALS, DECIMALS)


def band_of_least_score(least: float) -> tuple[float, float]:
    """A yes/no answer scores max(p, 1 - p), so a least score makes a band around one half."""
    high = max(least, 0.5)
    return min(just_above(1 - high), high), high


class Thresholds(msgspec.Struct, frozen=True, omit_defaults=True):
    """A part that is None leaves the definition's own gate in place."""

    # Cuts on P(yes): no below `low`, yes at or above `high`, abstain between.
    low: float | None = None
    high: float | None = None
    # The least score at which a choice or a level is enforced.
    minimum: float | None = None
    # These only ever hold back more: a pick must pass the parts above too.
    by_class: ByClass = ()

    @classmethod
    def parse(
        cls,
        threshold: float | None = None,
        band: tuple[float, float] | None = None,
        minimum: float | None = None,
    ) -> Self:
        """A threshold sets every part at once; a band and a minimum set their own."""
        if threshold is not None and (band is not None or minimum is not None):
            raise InputError("Give a threshold or a band, not both.")
        for single in (threshold, minimum):
            if single is not None and not 0 <= single <= 1:
                raise InputError(f"A threshold lies between 0 and 1, and {single} does not.")
        if band is None:
            return cls(threshold, threshold, minimum if threshold is None else threshold)
        if not 0 <= band[0] <= band[1] <= just_above(1):
            raise InputError(f"A band is two probabilities, the lower first, not {band[0]} and {band[1]}.")
        return cls(*band, minimum)

    def with_classes(self, text: str | None) -> Self:
        """From what `classes_as_text` gives."""
        try:
            by_class = msgspec.json.decode(text or "{}", type=dict[str, Probability | None])
        except msgspec.DecodeError:
            remedy = 'Give each class its least score, or null for never: {"fraud": null, "refund": 0.9}.'
            raise InputError(Problem("It cannot be read.", remedy, field="by_class")) from None
        return msgspec.structs.replace(self, by_class=tuple(sorted(by_class.items())))

    @property
    def classes_as_text(self) -> str | None:
        return msgspec.json.encode(dict(self.by_class)).decode() if self.by_class else None

    @property
    def cuts(self) -> dict[str, float | None]:
        return {"low": self.low, "high": self.high, "minimum": self.minimum}

    def require_use(self, *, has_band: bool) -> None:
        if self.high is not None and self.minimum is None and not has_band:
            raise InputError(
                "A band cuts the probability of yes, and no yes/no question is asked. Give a threshold."
            )

    def in_words(self, *, no_at_low: bool = False) -> str:
        sentences, below = [], "at or below" if no_at_low else "below"
        if self.high is not None:
            no = "" if self.low == self.high else f", and no lies {below} {self.low:.10g}"
            sentences.append(f"Yes means P(yes) ≥ {self.high:.10g}{no}.")
        if self.minimum is not None:
            scores = f"a score of {self.minimum:.10g} or more" if self.minimum else "any score"
            sentences.append(f"A choice is enforced at {scores}.")
        for name, least in self.by_class:
            if least is not None and least > (self.minimum or 0):
                sentences.append(f"“{name}” needs {least:.10g} or more.")
        if never := [f"“{name}”" for name, least in self.by_class if least is None]:
            sentences.append(f"A pick of {' or '.join(never)} always goes to a person.")
        return " ".join(sentences)

    def over(self, other: "Thresholds") -> "Thresholds":
        """These thresholds, with the other's wherever these say nothing."""
        band = other if self.high is None else self
        minimum = other.minimum if self.minimum is None else self.minimum
        return Thresholds(band.low, band.high, minimum, self.by_class or other.by_class)

    def says_yes(self, probability: Any) -> Any:
        return probability >= self.high

    def says_no(self, probability: Any, *, at_low: bool = False) -> Any:
        if at_low and self.low != self.high:
            return probability <= self.low
        return probability < self.low

    def is_sure(self, score: Any) -> Any:
        return score >= self.minimum

    def least_score_of(self, label: str | None) -> float | None:
        """What a pick of a named class needs besides. It is infinite where the class is never automated."""
        for name, least in self.by_class:
            if name == label:
                return math.inf if least is None else least
        return None


NO_ANSWER = Thresholds(0, just_above(1), just_above(1))
