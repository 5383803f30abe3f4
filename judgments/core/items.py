"""The unit that is scored. One case may hold many, of several kinds."""

from enum import StrEnum
from typing import Literal, Self

import msgspec

from judgments.core.cases import NO, YES
from judgments.core.decisions import Reply
from judgments.core.questions import Answer
from judgments.core.thresholds import DECIMALS, Fallback, Thresholds


class ItemStatus(StrEnum):
    ANSWERED = "answered"
    ABSTAINED = "abstained"
    SKIPPED = "skipped"
    ERROR = "error"


class Kind(msgspec.Struct, frozen=True):
    """Items that are counted together."""

    name: str
    title: str
    # The definition's own gates, where two cuts or one minimum describe them.
    thresholds: Thresholds = Thresholds()
    # True if every item is a yes/no answer with a probability.
    is_yes_no: bool = False
    # The labels that a high and a low probability stand for.
    yes: str = YES
    no: str = NO
    # True where a probability exactly at the band's lower cut is a no.
    no_at_low: bool = False
    # For a guard: the label that lets the action through, and what happens without a decision.
    allow: str | None = None
    fallback: Fallback = "deny"
    # A second label that lets it through, as a requirement that does not apply does.
    also_allow: str | None = None
    # True where a guard rules on each item apart, as on tool calls. Otherwise a case is one action.
    is_own_action: bool = False
    # The options that mean "send to a person". Such a pick can be right, but it is never automated.
    hand_off: tuple[str, ...] = ()

    @property
    def has_band(self) -> bool:
        return self.is_yes_no or self.thresholds.high is not None

    def label(self, probability: float, thresholds: Thresholds | None = None) -> str | None:
        thresholds = thresholds or self.thresholds
        if thresholds.says_yes(probability):
            return self.yes
        return self.no if thresholds.says_no(probability, at_low=self.no_at_low) else None

    def ruling(self, label: str | None) -> Literal["allow", "deny"] | None:
        """What a guard's label means for the action."""
        if label is None:
            return None
        return "allow" if label in (self.allow, self.also_allow) else "deny"


class Item(msgspec.Struct, omit_defaults=True):
    """`status` and `answer` hold at the definition's own gates; `probability` and `score` let others be tried.

    An item with a `probability` is re-read through a band. One with only a `score` is enforced when
    that reaches the minimum, so it names the `answer` that it leans to even while it abstains.
    A band alone can hold such a yes or no back, but never turns it round.
    One with neither stays as it is, unless its area `needs_score`; then any threshold holds it back.
    """

    kind: str
    # Unique within its case and kind, and the same whichever backend answered.
    key: str
    gold: str | None
    status: ItemStatus
    answer: str | None = None
    score: float | None = None
    probability: float | None = None
    # Squared error over all options, where there is a whole distribution and gold.
    brier: float | None = None

    @classmethod
    def of_probability(cls, kind: Kind, key: str, gold: str | None, probability: float) -> Self:
        answer = kind.label(probability)
        status = ItemStatus.ABSTAINED if answer is None else ItemStatus.ANSWERED
        return cls(kind.name, key, gold, status, answer, max(probability, 1 - probability), probability)

    @classmethod
    def of_reply(cls, kind: Kind, key: str, gold: str | None, reply: Reply | None, question: str) -> Self:
        """The item that one answer settles by itself."""
        answer = reply.answers.get(question) if reply else None
        if answer is None:
            return cls(kind.name, key, gold, ItemStatus.ERROR)
        if answer.probability is not None:
            return cls.of_probability(kind, key, gold, round(answer.probability, DECIMALS))
        if answer.refused or answer.pick is None:
            return cls(kind.name, key, gold, ItemStatus.ABSTAINED)
        label = {YES: kind.yes, NO: kind.no}.get(answer.pick, answer.pick)
        if (score := answer.probability_of_pick) is None:
            return cls(kind.name, key, gold, ItemStatus.ANSWERED, label)
        score = round(score, DECIMALS)
        is_sure = kind.thresholds.minimum is None or kind.thresholds.is_sure(score)
        status = ItemStatus.ANSWERED if is_sure else ItemStatus.ABSTAINED
        return cls(kind.name, key, gold, status, label, score, brier=_squared_error(answer, gold))


class Measure(msgspec.Struct, frozen=True):
    """One case's share of a figure that is no accuracy, such as evidence recall. Shares are summed."""

    name: str
    count: float
    # None for a plain count.
    out_of: float | None = None


def _squared_error(answer: Answer, gold: str | None) -> float | None:
    probabilities = answer.probabilities or {}
    if len(probabilities) < 2 or gold not in probabilities:
        return None
    return sum((probability - (option == gold)) ** 2 for option, probability in probabilities.items())
