"""Champion and challenger on the same actions, each scored by the same blind label."""

from collections import Counter
from datetime import timedelta
from typing import Literal

import msgspec

from judgments.core.telemetry import NOT_ASKED, WHOLE
from judgments.purposes.actions import baseline_for
from judgments.purposes.challenger.pool import ChallengerPool
from judgments.purposes.gate.rates import Stream
from judgments.purposes.models import CANNOT_TELL, Challenger, Draw, Record
from judgments.purposes.reviews.queue import open_draws

# An application that asks both models makes their two records within this time.
SIDE_BY_SIDE = timedelta(seconds=30)
MOST_LISTED = 50
DELTA = 0.05

Fate = Literal["right", "wrong", "undecided"]
FATES: tuple[Fate, ...] = ("right", "wrong", "undecided")


class Pair(msgspec.Struct):
    record: int
    # How the input begins.
    input: str
    about: str | None
    label: str
    champion: str | None
    challenger: str | None


class Comparison(msgspec.Struct):
    """Where no model was asked, the champion is what the application did without one."""

    pairs: int
    # By the champion's fate, and then by the challenger's.
    fates: dict[Fate, dict[Fate, int]]
    # Pairs on which one side is right and the other is not.
    only_champion_right: int
    only_challenger_right: int
    # The side that is right more often, where chance cannot explain it however often one looks.
    leader: Literal["champion", "challenger"] | None
    # Draws that have no champion's answer to compare with, or whose label is "cannot tell".
    unpaired: int
    # The latest pairs with different answers.
    differences: list[Pair]


def compare(pool: ChallengerPool) -> Comparison:
    """On the draws that its gate counts."""
    from judgments.core.statistics.gate import lower_bound

    gap = Stream(pool).first_gap
    draws = pool.draws().filter(number__lt=gap, origin=Draw.Origin.MAIN).exclude(state=Draw.State.SET_ASIDE)
    fates, differences, unpaired = Counter[tuple[Fate, Fate]](), list[Pair](), 0
    withheld = set(open_draws(pool.attempt.purpose).values_list("record", flat=True))
    for draw in draws.select_related("record").defer("record__input").order_by("-number"):
        opponent = _opposing_record(pool.challenger, draw.record)
        if opponent is None or draw.label == CANNOT_TELL:
            unpaired += 1
            continue
        champion = _answer_of(opponent, draw.item)
        fates[_fate(champion, draw.label), _fate(draw.answer, draw.label)] += 1
        if champion != draw.answer and draw.record_id not in withheld and len(differences) < MOST_LISTED:
            preview = draw.record.input_preview if draw.record.input else ""
            differences.append(
                Pair(draw.record_id, preview, draw.about or None, draw.label, champion, draw.answer)
            )
    lost = fates["right", "wrong"] + fates["right", "undecided"]
    won = fates["wrong", "right"] + fates["undecided", "right"]
    is_clear = lower_bound(max(won, lost), won + lost, DELTA / 2) > 0.5
    return Comparison(
        pairs=fates.total(),
        fates={first: {second: fates[first, second] for second in FATES} for first in FATES},
        only_champion_right=lost,
        only_challenger_right=won,
        leader=("challenger" if won > lost else "champion") if is_clear else None,
        unpaired=unpaired,
        differences=differences,
    )


def opposing_answer(challenger: Challenger, draw: Draw) -> str | None:
    opponent = _opposing_record(challenger, draw.record)
    return _answer_of(opponent, draw.item) if opponent else None


def _opposing_record(challenger: Challenger, record: Record) -> Record | None:
    """The champion's record: this very one if a worker asks the challenger, or else one of the same input."""
    if challenger.backend:
        return None if record.reason == NOT_ASKED and record.baseline is None else record
    near = Record.objects.filter(
        purpose=record.purpose_id, at__range=(record.at - SIDE_BY_SIDE, record.at + SIDE_BY_SIDE)
    )
    others = near.filter(cohort__stand_in="").exclude(
        cohort__version=challenger.attempt.version, cohort__model__in=["", challenger.attempt.served_model]
    )
    return others.filter(input=record.input, input__isnull=False).defer("input").first()


def _answer_of(record: Record, item: str) -> str | None:
    if record.reason == NOT_ASKED:
        return baseline_for(record.baseline_value, item)
    actions = record.acted_on
    return actions.get(item, actions.get(WHOLE))


def _fate(answer: str | None, label: str) -> Fate:
    return "undecided" if answer is None else "right" if answer == label else "wrong"
