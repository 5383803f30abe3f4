"""Answers read through gates, and the items that rest on them."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from judgments.core.cases import NO, YES
from judgments.core.decisions import Reply
from judgments.core.items import Item, ItemStatus, Kind
from judgments.core.questions import Answer, above_chance
from judgments.core.thresholds import DECIMALS, Probability, Thresholds

Answers = dict[str, Answer]


class Reading(NamedTuple):
    """The way that an answer leans, how strongly, and whether that is enough for its gate."""

    label: str | None
    certainty: float | None
    is_sure: bool

    def surely(self, label: str) -> bool:
        return self.is_sure and self.label == label


REFUSED = Reading(None, None, False)


class Band(msgspec.Struct, array_like=True, frozen=True, forbid_unknown_fields=True):
    """No at or below `low`, yes at or above `high`, unsure between."""

    low: Probability
    high: Probability

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise ValueError("A band is two probabilities, the lower first")

    def read(self, probability: float | None) -> Reading:
        if probability is None:
            return REFUSED
        is_sure = probability >= self.high or probability <= self.low
        if probability >= (self.high if is_sure else 0.5):
            return Reading(YES, probability, is_sure)
        return Reading(NO, 1 - probability, is_sure)

    def judge(self, answer: Answer) -> Reading:
        if answer.probability is None:
            return _pick(answer, None, self.high)
        return self.read(probability_of(answer))

    def kind(self, name: str, title: str, yes: str = YES, no: str = NO) -> Kind:
        """For items that are each one probability, read through this band."""
        cuts = Thresholds(low=self.low, high=self.high)
        return Kind(name, title, cuts, is_yes_no=True, yes=yes, no=no, no_at_low=True)


def one_minimum(*gates: Band | float) -> Thresholds:
    """The least certainty that says the same as all of these gates, if there is one."""
    least: set[float] = set()
    for gate in gates:
        least |= {1 - gate.low, gate.high} if isinstance(gate, Band) else {gate}
    return Thresholds(minimum=least.pop()) if len(least) == 1 else Thresholds()


def answers_in(reply: Reply | None) -> Answers | None:
    """None if the request failed, or if the budget ran out before it was made."""
    return reply.answers if reply and not reply.failure and reply.answers else None


def probability_of(answer: Answer) -> float | None:
    return _tidy(answer.probability)


def by_probability(answer: Answer, minimum: float) -> Reading:
    return _pick(answer, answer.probability_of_pick, minimum)


def by_confidence(answer: Answer, minimum: float) -> Reading:
    """A backend's own confidence, or else how far its pick stands above chance."""
    confidence, top = answer.confidence, answer.probability_of_pick
    if confidence is None and top is not None and answer.probabilities and len(answer.probabilities) > 1:
        confidence = above_chance(top, len(answer.probabilities))
    return _pick(answer, confidence, minimum)


def level_of(answer: Answer) -> float | None:
    if answer.level is not None or not answer.probabilities:
        return answer.level
    return sum(int(level) * probability for level, probability in answer.probabilities.items())


def weakest(readings: Sequence[Reading]) -> float | None:
    known = [reading.certainty for reading in readings if reading.certainty is not None]
    return min(known) if known and len(known) == len(readings) else None


def item_resting_on(
    readings: Sequence[Reading], kind: Kind, key: str, gold: str | None, label: str | None
) -> Item:
    """An item that leans to `label`, and is as sure as the weakest of its readings."""
    if label is None or REFUSED in readings:
        return Item(kind.name, key, gold, ItemStatus.ABSTAINED)
    is_sure = all(reading.is_sure for reading in readings)
    status = ItemStatus.ANSWERED if is_sure else ItemStatus.ABSTAINED
    return Item(kind.name, key, gold, status, label, weakest(readings))


def undecided(items: list[Item], status: ItemStatus = ItemStatus.ABSTAINED) -> list[Item]:
    """The same items for a baseline that judges none of them."""
    return [Item(item.kind, item.key, item.gold, status) for item in items]


def _pick(answer: Answer, certainty: float | None, minimum: float) -> Reading:
    """A workflow may give a pick alone. That is an answer, and its certainty is unknown."""
    certainty = _tidy(certainty)
    if answer.pick is None:
        return REFUSED
    return Reading(answer.pick, certainty, certainty is None or certainty >= minimum)


def _tidy(value: float | None) -> float | None:
    """Backends emit values such as 0.7999999999999999, which must tie with 0.8."""
    return None if value is None else round(value, DECIMALS)
