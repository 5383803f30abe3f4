"""The figures of judged items."""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.results.actions import MARKS
from benchmarks.results.outcomes import Outcome, enforceable, scored
from judgments.core.figures import ItemFigures, Rate, ScoreFigures
from judgments.core.statistics.calibration import calibration
from judgments.core.statistics.rates import rate_of_group_counts
from judgments.core.statistics.risk_coverage import augrc, risk_table

# All that `item_figures` reads.
COUNTED = ["outcome", "automated", "group", *MARKS]


def item_figures(items: pd.DataFrame) -> ItemFigures:
    outcome, groups = items["outcome"].to_numpy(), pd.factorize(items["group"].to_numpy())[0]
    counts = np.bincount(outcome, minlength=len(Outcome)).tolist()

    def share(hits: Any, among: Any) -> Rate:
        return rate_of_group_counts(np.bincount(groups, hits), np.bincount(groups, among))

    is_labelled = outcome != Outcome.UNLABELLED
    is_enforced = is_labelled & items["automated"].to_numpy()
    rates = {
        "accuracy": share(outcome == Outcome.CORRECT, is_labelled),
        "coverage": share(is_enforced, is_labelled),
        "enforced_error": share(is_enforced & (outcome == Outcome.MISTAKE), is_enforced),
    }
    figures = ItemFigures(
        labelled=len(items) - counts[Outcome.UNLABELLED],
        unlabelled=counts[Outcome.UNLABELLED],
        correct=counts[Outcome.CORRECT],
        mistakes=counts[Outcome.MISTAKE],
        abstained=counts[Outcome.ABSTAINED],
        skipped=counts[Outcome.SKIPPED],
        errors=counts[Outcome.ERROR],
        handed_off=counts[Outcome.CORRECT] + counts[Outcome.MISTAKE] - rates["coverage"].k,
        accuracy=rates["accuracy"].value,
        coverage=rates["coverage"].value,
        enforced_error=rates["enforced_error"].value,
        rates=rates,
    )
    should_stop, should_pass = items["gold_deny"].to_numpy(), items["gold_allow"].to_numpy()
    if should_stop.any() or should_pass.any():
        approved, blocked = items["false_approval"].to_numpy(), items["false_block"].to_numpy()
        by_fallback = items["by_fallback"].to_numpy()
        rates |= {"false_approvals": share(approved, should_stop), "false_blocks": share(blocked, should_pass)}
        figures.false_approvals, figures.false_blocks = int(approved.sum()), int(blocked.sum())
        figures.by_fallback = {
            "false_approvals": int((approved & by_fallback).sum()),
            "false_blocks": int((blocked & by_fallback).sum()),
        }
    return figures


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
