"""Is it stable? How often an answer flips, and how far its probability moves, when a case is asked again."""

import numpy as np
import pandas as pd

from benchmarks.reports.documents import Stability
from benchmarks.results.outcomes import judge
from benchmarks.results.reading import Readout
from judgments.core.items import ItemStatus
from judgments.core.statistics.rates import grouped_rate
from judgments.core.thresholds import DECIMALS


def stability(readout: Readout, backend: str) -> dict[str, Stability]:
    """By what was varied: "repeat", "order" or "names". Each is measured against the first pass."""
    figures = {}
    for variation, passes in passes_by_variation(readout, backend).items():
        spread = spread_by_item(passes)
        moves = spread["move"].dropna()
        figures[variation] = Stability(
            flips=grouped_rate(spread["flipped"].to_numpy(), spread["group"].to_numpy()),
            mean_move=float(moves.mean()) if len(moves) else None,
            largest_move=float(moves.max()) if len(moves) else None,
        )
    return figures


def passes_by_variation(readout: Readout, backend: str) -> dict[str, pd.DataFrame]:
    variations, results = readout.run.options.passes, readout.results(backend)
    if len(variations) < 2 or results.spec.is_baseline:
        return {}
    every_pass = pd.concat([results.items, results.permuted])
    items = judge(
        every_pass[every_pass["kind"].isin([kind.name for kind in readout.kinds])], readout.rule(backend)
    )
    # A failed call is counted as an error elsewhere; it is no change of mind.
    items = items[items["status"].isin([ItemStatus.ANSWERED.value, ItemStatus.ABSTAINED.value])]
    return {
        variation: items[items["repeat"].isin([0, *np.flatnonzero(np.array(variations) == variation)])]
        for variation in dict.fromkeys(variations[1:])
    }


def spread_by_item(items: pd.DataFrame) -> pd.DataFrame:
    """For each item that was answered at least twice. Abstaining once and answering once is a flip."""
    decided = items["decided"].cat.codes
    by_item = items.assign(code=decided, value=items["probability"].fillna(items["score"])).groupby("item")
    spread = pd.DataFrame(
        {
            "group": by_item["group"].first(),
            "flipped": by_item["code"].min() != by_item["code"].max(),
            "move": (by_item["value"].max() - by_item["value"].min()).round(DECIMALS),
        }
    )
    return spread[by_item.size() > 1]
