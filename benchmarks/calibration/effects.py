"""What a setting does to the cases, and the best one in hindsight."""

from typing import Any

from msgspec.structs import asdict

from benchmarks.calibration.subject import Subject
from benchmarks.results.figures import item_figures
from benchmarks.results.frames import Frames, remembered
from benchmarks.results.outcomes import Outcome
from judgments.core.statistics.empirical import best_cut, best_threshold
from judgments.core.statistics.rates import grouped_rate
from judgments.core.thresholds import DECIMALS, Thresholds


def effects(subject: Subject, thresholds: Thresholds, split: str | None = None) -> dict[str, Any]:
    """The usual figures, and in `shares` the fates of all labelled items, which add up to one."""
    return _effects(subject.frames, subject, thresholds, split)


def empirical(subject: Subject, max_error: float | None) -> dict[str, Any] | None:
    """No guarantee: the yes/no cut with the fewest mistakes, or the least score within the target."""
    return _empirical(subject.frames, subject, max_error)


@remembered(keep=256)
def _effects(frames: Frames, subject: Subject, thresholds: Thresholds, split: str | None) -> dict[str, Any]:
    items = subject.items(thresholds, split)
    is_undecided = items["outcome"] > Outcome.MISTAKE
    if subject.is_guard:
        fates = {"wrongly_approved": items["false_approval"], "wrongly_blocked": items["false_block"]}
        fates["to_a_person"] = is_undecided & (subject.kind.fallback == "escalate")
    else:
        fates = {"wrong": items["outcome"] == Outcome.MISTAKE, "to_a_person": is_undecided}
    fates = {"right": sum(fates.values()) == 0} | fates
    groups = items["group"].to_numpy()
    return asdict(item_figures(items)) | {
        "shares": {name: grouped_rate(hits.to_numpy(), groups) for name, hits in fates.items()}
    }


@remembered(keep=16)
def _empirical(frames: Frames, subject: Subject, max_error: float | None) -> dict[str, Any] | None:
    if not subject.has_minimum:
        return _best_cut(subject)
    return None if max_error is None else _best_minimum(subject, max_error)


def _best_cut(subject: Subject) -> dict[str, Any]:
    items = subject.items()
    gold_yes = (items["gold"] == subject.kind.yes).to_numpy()
    cut = best_cut(items["probability"].to_numpy(), gold_yes, items["group"].to_numpy())
    assert cut is not None
    checked = None
    if accuracy := cut.cross_validated:
        checked = {"correct": accuracy.k, "labelled": len(items), "accuracy": accuracy}
    return {
        "threshold": cut.threshold,
        "best_range": cut.best_range,
        "folds": cut.folds,
        "cross_validated": checked,
    }


def _best_minimum(subject: Subject, max_error: float) -> dict[str, Any] | None:
    items = subject.items()
    scores = items["score"].to_numpy().round(DECIMALS)
    is_right = (items["leaning"] == items["gold"]).to_numpy()
    if not (best := best_threshold(scores, is_right, items["group"].to_numpy(), max_error=max_error)):
        return None
    checked = None
    if left_out := best.cross_validated:
        checked = {
            "correct": left_out.error.n - left_out.error.k,
            "labelled": len(items),
            "coverage": left_out.coverage,
            "enforced_error": left_out.error,
        }
    return {"threshold": best.threshold, "folds": best.folds, "cross_validated": checked}
