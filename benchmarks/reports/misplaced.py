"""A hint for a backend that ranks cases well but is cut in the wrong place."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from benchmarks.results.frames import arrays_of, part_of, remembered
from benchmarks.results.held_out import splits_of
from benchmarks.results.outcomes import Outcome, codes, labelled
from benchmarks.results.reading import Readout
from judgments.core.figures_as_text import percent
from judgments.core.items import Kind
from judgments.core.statistics.arrays import Bools, Floats
from judgments.core.statistics.calibration import auroc
from judgments.core.statistics.empirical import best_cut
from judgments.core.statistics.rates import Rate

RANKS_WELL_AUROC = 0.8
WORTHWHILE_GAIN = 0.05
# A hint needs no more than a sample.
HINT_ITEMS = 20_000
MOST_HINTS = 3


@dataclass(frozen=True)
class MisplacedThreshold:
    backend: str
    kind: str
    auroc: float
    now: float
    better_cut: float
    cross_validated: Rate

    def __str__(self) -> str:
        checked = self.cross_validated
        return (
            f"{self.backend} ranks the cases well, but its threshold is badly placed. "
            f"A cut near {self.better_cut:g} gets {checked.k:,} of {checked.n:,} right, against "
            f"{percent(self.now)} now. No case helped to choose its own cut, but that is no guarantee."
        )


@remembered(keep=64)
def misplaced_thresholds(readout: Readout) -> list[MisplacedThreshold]:
    """Looks at the calibration split where there is one, so as not to use up the held-out data."""
    choosing = readout.at(split=splits_of(readout.run).choosing)
    kinds = {kind.name: kind for kind in readout.kinds if kind.is_yes_no}
    if not kinds:
        return []
    hints = (
        _hint(items, backend, kinds[name])
        for backend in readout.frames.by_backend
        for name, items in _samples(choosing, backend)
        if name in kinds
    )
    return list(islice(filter(None, hints), MOST_HINTS))


def _samples(readout: Readout, backend: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Of each kind's labelled items."""
    items = labelled(readout.items(backend))
    columns = arrays_of(items, ["group", "probability", "outcome"]) | {"gold": codes(items, "gold")}
    labels = items["gold"].cat.categories.to_numpy()
    for name, rows in items.groupby("kind", observed=True).indices.items():
        sample = part_of(columns, rows[columns["group"][rows] % (len(rows) // HINT_ITEMS + 1) == 0])
        yield name, sample | {"gold": labels[sample["gold"]]}


def _hint(items: dict[str, Any], backend: str, kind: Kind) -> MisplacedThreshold | None:
    probability, outcome, gold_yes = items["probability"], items["outcome"], items["gold"] == kind.yes
    answered = ~np.isnan(probability)
    ranking = auroc(probability[answered], gold_yes[answered]) if answered.any() else None
    if ranking is None or ranking < RANKS_WELL_AUROC:
        return None
    # A band is meant to abstain, so its abstentions are not held against it.
    not_wrong = np.isin(outcome, [Outcome.CORRECT, Outcome.ABSTAINED]).mean()
    # Cross-validation is the slow part, and hardly ever beats the cut that is best in hindsight.
    if _most_right(probability[answered], gold_yes[answered]) / len(outcome) - not_wrong < WORTHWHILE_GAIN:
        return None
    cut = best_cut(probability, gold_yes, items["group"])
    if not cut or not cut.cross_validated or (cut.cross_validated.value or 0) - not_wrong < WORTHWHILE_GAIN:
        return None
    accuracy = float((outcome == Outcome.CORRECT).mean())
    return MisplacedThreshold(backend, kind.name, ranking, accuracy, cut.threshold, cut.cross_validated)


def _most_right(probability: Floats, gold_yes: Bools) -> int:
    gains = np.where(gold_yes[np.argsort(probability)], -1, 1)
    return int(gold_yes.sum() + np.cumsum(gains).max(initial=0))
