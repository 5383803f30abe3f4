"""The figures of one backend on one set of items and calls, as plain data."""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.results.frames import USAGE, Results
from benchmarks.results.outcomes import Outcome, enforceable, scored
from judgments.core.requirements.panels import CASCADE
from judgments.core.statistics.calibration import calibration
from judgments.core.statistics.rates import Rate, percentiles, rate_of_group_counts
from judgments.core.statistics.risk_coverage import augrc, risk_table

Figures = dict[str, Any]


def item_figures(items: pd.DataFrame) -> Figures:
    """From judged items. The five counts add up to `labelled`."""
    counts = np.bincount(items["outcome"], minlength=len(Outcome)).tolist()
    outcome, groups = items["outcome"].to_numpy(), pd.factorize(items["group"].to_numpy())[0]

    def share(hits: Any, among: Any) -> Rate:
        return rate_of_group_counts(np.bincount(groups, hits), np.bincount(groups, among))

    is_labelled = outcome != Outcome.UNLABELLED
    is_enforced = is_labelled & items["automated"].to_numpy()
    rates = {
        "accuracy": share(outcome == Outcome.CORRECT, is_labelled),
        "coverage": share(is_enforced, is_labelled),
        "enforced_error": share(is_enforced & (outcome == Outcome.MISTAKE), is_enforced),
    }
    figures = {
        "labelled": len(items) - counts[Outcome.UNLABELLED],
        "unlabelled": counts[Outcome.UNLABELLED],
        "correct": counts[Outcome.CORRECT],
        "mistakes": counts[Outcome.MISTAKE],
        "abstained": counts[Outcome.ABSTAINED],
        "skipped": counts[Outcome.SKIPPED],
        "errors": counts[Outcome.ERROR],
        **{name: rate.value for name, rate in rates.items()},
        "false_approvals": None,
        "false_blocks": None,
        "by_fallback": None,
    }
    if (items["gold_allow"] | items["gold_deny"]).any():
        wrong = {"false_approvals": items["false_approval"], "false_blocks": items["false_block"]}
        rates["false_approvals"] = share(wrong["false_approvals"], items["gold_deny"])
        rates["false_blocks"] = share(wrong["false_blocks"], items["gold_allow"])
        figures |= {name: rates[name].k for name in wrong}
        figures["by_fallback"] = {
            name: int((hits & items["by_fallback"]).sum()) for name, hits in wrong.items()
        }
    return figures | {"rates": rates}


def call_figures(results: Results) -> Figures:
    calls = results.calls
    totals = {name: int(calls[name].sum()) for name in USAGE}
    return {
        "latency_ms": _latency(calls["elapsed_ms"]),
        "end_to_end_ms": _latency(calls["end_to_end_ms"]),
        "usage": totals if totals["with_usage"] else totals | {"input_tokens": None, "output_tokens": None},
        **_cost(results, totals),
    }


def score_figures(items: pd.DataFrame) -> Figures:
    """How well the scores of judged items rank and state their chances, before any threshold."""
    scores, is_right, _ = scored(items)
    stated, multiclass = calibration(scores, is_right), items["brier"].dropna()
    return {
        "scored": stated.scored,
        "brier": stated.brier,
        "multiclass_brier": float(multiclass.mean()) if len(multiclass) else None,
        "ece": stated.ece,
        "auroc": stated.auroc,
        "augrc": augrc(risk_table(*enforceable(items)[:2])),
    }


def measure_figures(measures: pd.DataFrame) -> dict[str, Rate | int]:
    """A rate for each measure that has a denominator, and a count for the others."""
    figures: dict[str, Rate | int] = {}
    for name, shares in measures.groupby("name", observed=True):
        if shares["out_of"].isna().all():
            figures[name] = int(shares["count"].sum())
        else:
            by_group = shares.groupby("group")[["count", "out_of"]].sum()
            figures[name] = rate_of_group_counts(by_group["count"].to_numpy(), by_group["out_of"].to_numpy())
    return figures


def tally(column: pd.Series) -> dict[str, int]:
    return {name: int(count) for name, count in column.value_counts().items() if count}


def _latency(milliseconds: pd.Series) -> Figures:
    p50, p95 = percentiles(milliseconds.to_numpy(), (50, 95))
    return {"p50": p50, "p95": p95}


def derivation(results: Results) -> Figures | None:
    """What a panel or a cascade is made of, and how many decisions went beyond its first member."""
    if not results.spec.is_derived:
        return None
    escalated = results.calls["escalated"]
    is_cascade = results.spec.options["rule"] == CASCADE
    return results.spec.options | {
        "decisions": len(escalated),
        "escalated": int(escalated.sum()) if is_cascade else None,
    }


def _cost(results: Results, totals: dict[str, int]) -> Figures:
    """`cost_usd` is given only when it is the whole cost."""
    priced = totals["with_usage"]
    cost = results.spec.cost_usd(totals["input_tokens"], totals["output_tokens"])
    if results.spec.is_derived:
        # Its members have prices of their own, or none.
        priced, cost = int(results.calls["priced"].sum()), float(results.calls["cost_usd"].sum())
    known = cost if priced else None
    return {
        "cost_usd": known if priced == totals["requests"] else None,
        "cost_usd_at_least": known,
        "cost_usd_per_request": None if known is None else known / priced,
    }
