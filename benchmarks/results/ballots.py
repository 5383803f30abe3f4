"""Members' items as ballots, and what a panel or a cascade makes of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec.structs import replace

from benchmarks.results.frames import item_numbers
from benchmarks.results.outcomes import judge
from benchmarks.results.recipe import Recipe
from judgments.core.areas.base import Area
from judgments.core.items import ItemStatus, Kind
from judgments.core.requirements.panels import Panel, midpoint
from judgments.core.requirements.voting import ABSTAINED, ERRED, count_votes
from judgments.core.rule import Rule
from judgments.core.statistics.arrays import Bools, Floats, Integers
from judgments.core.thresholds import Thresholds, just_above

SKIPPED = -3
STATUSES = {ABSTAINED: ItemStatus.ABSTAINED, ERRED: ItemStatus.ERROR, SKIPPED: ItemStatus.SKIPPED}


def aligned(frames: Sequence[pd.DataFrame], keys_of: Callable[[pd.DataFrame], Any]) -> list[pd.DataFrame]:
    """The rows that all the frames have, in the order of the first. They differ while a run is unfinished."""
    keys = [keys_of(frame) for frame in frames]
    if all(np.array_equal(keys[0], others) for others in keys[1:]):
        return list(frames)
    rows = np.array([pd.Index(own).get_indexer(keys[0]) for own in keys])
    return [frame.iloc[own] for frame, own in zip(frames, rows[:, (rows >= 0).all(axis=0)], strict=True)]


@dataclass(frozen=True)
class Ballots:
    """A row for each member and a column for each item. A vote is a place in `labels`."""

    items: pd.DataFrame
    labels: pd.Index
    cast: Integers
    probabilities: Floats

    @classmethod
    def of(cls, recipe: Recipe, area: Area, frames: Sequence[pd.DataFrame]) -> Self:
        frames = aligned(frames, item_numbers)
        labels = reduce(pd.Index.union, (frame["answer"].cat.categories for frame in frames))
        kinds, cast = {kind.name: kind for kind in area.kinds}, []
        for seat, frame in zip(recipe.seats, frames, strict=True):
            rule = Rule(kinds, seat.thresholds.over(recipe.thresholds), kinds, area.definition.fallback)
            cast.append(_ballots(judge(frame, rule), labels))
        return cls(frames[0], labels, np.array(cast), np.array([frame["probability"] for frame in frames]))

    def cascade(self) -> tuple[Integers, Bools]:
        """The cascade's ballots, and which members each item reached."""
        result, reached = self.cast[0], np.ones(self.cast.shape, dtype=bool)
        for tier, ballots in enumerate(self.cast[1:], 1):
            reached[tier] = (result < 0) & ~((result == SKIPPED) & (ballots == SKIPPED))
            result = np.where(reached[tier] & (ballots != SKIPPED), ballots, result)
        return result, reached

    def vote(self, panel: Panel, kinds: Sequence[Kind], thresholds: Thresholds) -> Integers:
        is_skipped, result = self.cast == SKIPPED, np.full(len(self.items), ABSTAINED)
        cast = np.where(is_skipped, ABSTAINED, self.cast)
        for kind in kinds:
            rows = (self.items["kind"] == kind.name).to_numpy()
            scores, threshold = self.probabilities[:, rows], midpoint(thresholds.over(kind.thresholds))
            sides = [self.labels.get_loc(kind.yes), self.labels.get_loc(kind.no)]
            if kind.allow == kind.no:
                # Here the passing side is no, and a probability exactly at the cut is a yes.
                scores, threshold, sides = 1 - scores, just_above(1 - threshold), sides[::-1]
            passing, failing = sides if kind.is_yes_no else (ABSTAINED, ABSTAINED)
            result[rows] = count_votes(
                replace(panel, threshold=threshold), cast[:, rows], scores, passing, failing
            )
        return np.where(is_skipped.all(axis=0), SKIPPED, result)

    def as_items(self, result: Integers) -> pd.DataFrame:
        """The derived items have no scores, so no threshold moves them and none can be certified."""
        statuses = self.items["status"].cat.categories
        codes = [statuses.get_loc(status.value) for status in STATUSES.values()]
        status = np.select(
            [result == ballot for ballot in STATUSES], codes, statuses.get_loc(ItemStatus.ANSWERED)
        )
        return self.items.assign(
            gold=self.items["gold"].cat.set_categories(self.labels),
            answer=pd.Categorical.from_codes(np.maximum(result, -1), self.labels),
            status=pd.Categorical.from_codes(status, statuses),
            score=np.nan,
            probability=np.nan,
            brier=np.nan,
        )


def _ballots(judged: pd.DataFrame, labels: pd.Index) -> Integers:
    decided = judged["decided"].cat.set_categories(labels).cat.codes.to_numpy()
    erred, skipped = (judged["status"] == STATUSES[ballot].value for ballot in (ERRED, SKIPPED))
    return np.select([decided >= 0, erred, skipped], [decided, ERRED, SKIPPED], ABSTAINED)
