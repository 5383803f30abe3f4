"""The figures of judged items."""

import numpy as np
import pandas as pd

from benchmarks.results.actions import MARKS
from benchmarks.results.frames import Columns
from benchmarks.results.outcomes import Outcome, enforceable, scored
from judgments.core.backends.base import BackendSpec
from judgments.core.figures import ItemFigures, Rate, ScoreFigures
from judgments.core.statistics.arrays import Bools
from judgments.core.statistics.calibration import calibration
from judgments.core.statistics.rates import rate, rate_of_group_counts
from judgments.core.statistics.risk_coverage import augrc, risk_table

# All that `item_figures` reads.
COUNTED = ["outcome", "automated", "group", *MARKS]


def counted_items(items: Columns) -> dict[str, Bools]:
    """The items behind each count. A figure and the list that it opens both come from here."""
    outcome, automated = np.asarray(items["outcome"]), np.asarray(items["automated"])
    correct, mistakes, abstained, skipped, errors, unlabelled = (outcome == each.value for each in Outcome)
    return {
        "labelled": ~unlabelled,
        "correct": correct,
        "mistakes": mistakes,
        "abstained": abstained,
        "skipped": skipped,
        "errors": errors,
        "unlabelled": unlabelled,
        "enforced": automated & ~unlabelled,
        "enforced_correct": automated & correct,
        "enforced_mistakes": automated & mistakes,
        "handed_off": ~automated & (correct | mistakes),
        "not_automated": ~automated & ~unlabelled,
        "undecided": abstained | skipped | errors,
        "false_approvals": np.asarray(items["false_approval"]),
        "false_blocks": np.asarray(items["false_block"]),
    }


def item_figures(items: Columns) -> ItemFigures:
    counted = counted_items(items)
    groups, distinct = pd.factorize(np.asarray(items["group"]))
    counts = {name: int(np.count_nonzero(hits)) for name, hits in counted.items()}

    def share(name: str, among: Bools) -> Rate:
        if len(distinct) == len(groups):
            return rate(counts[name], int(np.count_nonzero(among)))
        return rate_of_group_counts(np.bincount(groups, counted[name]), np.bincount(groups, among))

    rates = {
        "accuracy": share("correct", counted["labelled"]),
        "coverage": share("enforced", counted["labelled"]),
        "enforced_error": share("enforced_mistakes", counted["enforced"]),
    }
    figures = ItemFigures(
        labelled=counts["labelled"],
        unlabelled=counts["unlabelled"],
        correct=counts["correct"],
        mistakes=counts["mistakes"],
        abstained=counts["abstained"],
        skipped=counts["skipped"],
        errors=counts["errors"],
        handed_off=counts["handed_off"],
        accuracy=rates["accuracy"].value,
        coverage=rates["coverage"].value,
        enforced_error=rates["enforced_error"].value,
        rates=rates,
    )
    should_stop, should_pass = np.asarray(items["gold_deny"]), np.asarray(items["gold_allow"])
    if should_stop.any() or should_pass.any():
        errors = {"false_approvals": should_stop, "false_blocks": should_pass}
        rates |= {name: share(name, among) for name, among in errors.items()}
        figures.false_approvals, figures.false_blocks = counts["false_approvals"], counts["false_blocks"]
        by_fallback = np.asarray(items["by_fallback"])
        figures.by_fallback = {name: int(np.count_nonzero(counted[name] & by_fallback)) for name in errors}
    return figures


def spent(spec: BackendSpec, calls: Columns) -> tuple[int, float | None]:
    """How many of the requests have a known cost, and what those cost. None where none has."""
    cost: float | None
    if spec.is_derived:
        # Its members have prices of their own, or none.
        priced, cost = int(calls["priced"].sum()), float(calls["cost_usd"].sum())
    elif spec.is_free:
        priced, cost = int(calls["requests"].sum()), 0.0
    else:
        tokens = (int(calls[name].sum()) for name in ("input_tokens", "output_tokens", "cached_tokens"))
        priced, cost = int(calls["with_usage"].sum()), spec.cost_usd(*tokens)
    return (0, None) if cost is None or not priced else (priced, cost)


def score_figures(items: pd.DataFrame) -> ScoreFigures:
    """How well the scores rank the answers and state their chances, before any threshold."""
    scores, is_right, _ = scored(items)
    stated, multiclass = calibration(scores, is_right), items["brier"].dropna()
    return ScoreFigures(
        scored=stated.scored,
        brier=stated.brier,
        multiclass_brier=float(multiclass.mean()) if len(multiclass) else None,
        ece=stated.ece,
        auroc=stated.auroc,
        augrc=augrc(risk_table(*enforceable(items)[:2])),
    )


def tally(column: pd.Series) -> dict[str, int]:
    return {name: int(count) for name, count in column.value_counts().items() if count}
