"""Answers read through gates, and the items that rest on them."""

from collections.abc import Sequence
from typing import NamedTuple

from judgments.core.cases import NO, YES
from judgments.core.decisions import Reply
from judgments.core.items import Item, ItemStatus, Kind
from judgments.core.questions import Answer, above_chance
from judgments.core.thresholds import DECIMALS, Thresholds

Answers = dict[str, Answer]


class Leaning(NamedTuple):
    """The way that an answer leans, how strongly, and whether that is enough for its gate."""

    label: str | None
    certainty: float | None
    is_sure: bool

    def surely(self, label: str) -> bool:
        return self.is_sure and self.label == label


REFUSED = Leaning(None, None, False)


def in_band(probability: float | None, band: Thresholds) -> Leaning:
    """No at or below the band's low cut, yes at or above its high cut, unsure between."""
    if probability is None:
        return REFUSED
    is_sure = band.says_yes(probability) or band.says_no(probability, at_low=True)
    if band.says_yes(probability) if is_sure else probability >= 0.5:
        return Leaning(YES, probability, is_sure)
    return Leaning(NO, 1 - probability, is_sure)


def by_band(answer: Answer, band: Thresholds) -> Leaning:
    return in_band(probability_of(answer), band) if answer.probability is not None else _pick(answer, None, 0)


def yes_no_kind(name: str, title: str, band: Thresholds, yes: str = YES, no: str = NO) -> Kind:
    """For items that are each one probability."""
    return Kind(name, title, band, is_yes_no=True, yes=yes, no=no, no_at_low=True)


def one_minimum(*gates: Thresholds | float) -> Thresholds:
    """One least certainty in place of these bands and minimums, where they all ask for the same."""
    least: set[float | None] = set()
    for gate in gates:
        least |= {1 - (gate.low or 0), gate.high} if isinstance(gate, Thresholds) else {gate}
    return Thresholds(minimum=least.pop()) if len(least) == 1 else Thresholds()


def answers_in(reply: Reply | None) -> Answers | None:
    """None if the request failed, or if the budget ran out before it was made."""
    return reply.answers if reply and not reply.failure and reply.answers else None


def probability_of(answer: Answer) -> float | None:
    return _tidy(answer.probability)


def by_probability(answer: Answer, minimum: float) -> Leaning:
    return _pick(answer, answer.probability_of_pick, minimum)


def by_confidence(answer: Answer, minimum: float) -> Leaning:
    """A backend's own confidence, or else how far its pick stands above chance."""
    confidence, top = answer.confidence, answer.probability_of_pick
    if confidence is None and top is not None and answer.probabilities and len(answer.probabilities) > 1:
        confidence = above_chance(top, len(answer.probabilities))
    return _pick(answer, confidence, minimum)


def level_of(answer: Answer) -> float | None:
    if answer.level is not None or not answer.probabilities:
        return answer.level
    return sum(int(level) * probability for level, probability in answer.probabilities.items())


def weakest(leanings: Sequence[Leaning]) -> float | None:
    known = [leaning.certainty for leaning in leanings if leaning.certainty is not None]
    return min(known) if known and len(known) == len(leanings) else None


def item_resting_on(
    leanings: Sequence[Leaning], kind: Kind, key: str, gold: str | None, label: str | None
) -> Item:
    """An item that leans to `label`, and is as sure as the weakest of its leanings."""
    if label is None or REFUSED in leanings:
        return Item(kind.name, key, gold, ItemStatus.ABSTAINED)
    is_sure = all(leaning.is_sure for leaning in leanings)
    status = ItemStatus.ANSWERED if is_sure else ItemStatus.ABSTAINED
    return Item(kind.name, key, gold, status, label, weakest(leanings))


def undecided(items: list[Item], status: ItemStatus = ItemStatus.ABSTAINED) -> list[Item]:
    """The same items for a baseline that judges none of them."""
    return [Item(item.kind, item.key, item.gold, status) for item in items]


def _pick(answer: Answer, certainty: float | None, minimum: float) -> Leaning:
    """A workflow may give a pick alone. That is an answer, and its certainty is unknown."""
    certainty = _tidy(certainty)
    if answer.pick is None:
        return REFUSED
    return Leaning(answer.pick, certainty, certainty is None or certainty >= minimum)


def _tidy(value: float | None) -> float | None:
    """Backends emit values such as 0.7999999999999999, which must tie with 0.8."""
    return None if value is None else round(value, DECIMALS)
