"""The best threshold on the labels in hand, which carries no guarantee."""

from benchmarks.calibration.documents import BestInHindsight, CrossValidated
from benchmarks.calibration.subject import Subject
from benchmarks.results.frames import remembered
from judgments.core.statistics.empirical import best_cut, best_threshold
from judgments.core.thresholds import DECIMALS


@remembered(keep=16)
def best_in_hindsight(subject: Subject, max_error: float | None) -> BestInHindsight | None:
    """The yes/no cut with the fewest mistakes, or the least score within the target."""
    if not subject.has_minimum:
        return _best_cut(subject)
    return None if max_error is None else _best_minimum(subject, max_error)


def _best_cut(subject: Subject) -> BestInHindsight:
    items = subject.items
    gold_yes = (items["gold"] == subject.kind.yes).to_numpy()
    cut = best_cut(items["probability"].to_numpy(), gold_yes, items["group"].to_numpy())
    assert cut is not None
    checked = None
    if accuracy := cut.cross_validated:
        checked = CrossValidated(accuracy.k, len(items), accuracy)
    return BestInHindsight(cut.threshold, cut.folds, checked, cut.best_range)


def _best_minimum(subject: Subject, max_error: float) -> BestInHindsight | None:
    items = subject.items
    scores = items["score"].mask(items["hands_off"]).to_numpy().round(DECIMALS)
    is_right = (items["leaning"] == items["gold"]).to_numpy()
    if not (best := best_threshold(scores, is_right, items["group"].to_numpy(), max_error=max_error)):
        return None
    checked = None
    if left_out := best.cross_validated:
        error = left_out.error
        checked = CrossValidated(error.n - error.k, len(items), None, left_out.coverage, error)
    return BestInHindsight(best.threshold, best.folds, checked)
