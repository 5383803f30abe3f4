"""A hint for a backend that ranks cases well but is cut in the wrong place."""

from dataclasses import dataclass

from benchmarks.results.frames import remembered
from benchmarks.results.held_out import splits_of
from benchmarks.results.outcomes import Outcome, labelled
from benchmarks.results.reading import Readout
from judgments.core.figures_as_text import percent
from judgments.core.items import Kind
from judgments.core.statistics.calibration import auroc
from judgments.core.statistics.empirical import best_cut
from judgments.core.statistics.rates import Rate

RANKS_WELL_AUROC = 0.8
WORTHWHILE_GAIN = 0.05
# A hint needs no more than a sample.
HINT_ITEMS = 20_000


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
            f"{self.backend} ranks the cases well (AUROC {self.auroc:.2f}), but its threshold is badly placed. "
            f"A cut near {self.better_cut:g} gets {checked.k:,} of {checked.n:,} right in cross-validation, "
            f"against {percent(self.now)} now. That is no guarantee."
        )


@remembered(keep=64)
def misplaced_thresholds(readout: Readout) -> list[MisplacedThreshold]:
    """Looks at the calibration split where there is one, so as not to use up the held-out data."""
    choosing = readout.at(split=splits_of(readout.run).choosing)
    kinds = [kind for kind in readout.kinds if kind.is_yes_no]
    hints = (_hint(choosing, backend, kind) for kind in kinds for backend in readout.frames.by_backend)
    return [hint for hint in hints if hint]


def _hint(readout: Readout, backend: str, kind: Kind) -> MisplacedThreshold | None:
    items = labelled(readout.of_kind(kind.name).items(backend))
    items = items[items["group"] % (len(items) // HINT_ITEMS + 1) == 0]
    probability, gold_yes = items["probability"].to_numpy(), (items["gold"] == kind.yes).to_numpy()
    answered = items["probability"].notna().to_numpy()
    ranking = auroc(probability[answered], gold_yes[answered]) if answered.any() else None
    if ranking is None or ranking < RANKS_WELL_AUROC:
        return None
    cut = best_cut(probability, gold_yes, items["group"].to_numpy())
    # A band is meant to abstain, so its abstentions are not held against it.
    not_wrong = 1 - items["outcome"].isin([Outcome.MISTAKE, Outcome.ERROR, Outcome.SKIPPED]).mean()
    if not cut or not cut.cross_validated or (cut.cross_validated.value or 0) - not_wrong < WORTHWHILE_GAIN:
        return None
    accuracy = float((items["outcome"] == Outcome.CORRECT).mean())
    return MisplacedThreshold(backend, kind.name, ranking, accuracy, cut.threshold, cut.cross_validated)
