"""What a threshold saves, against people handling every case."""

import numpy as np
from msgspec.structs import replace

from benchmarks.calibration.certifying import starting_point
from benchmarks.calibration.documents import Calibration, Costs, Savings, SavingsAt
from benchmarks.calibration.effects import fates_of
from benchmarks.calibration.subject import Subject
from benchmarks.results.figures import spent
from benchmarks.results.frames import remembered
from benchmarks.results.outcomes import labelled
from judgments.core.charts import Figure, axis, colour, figure
from judgments.core.errors import InputError, Problem
from judgments.core.limits import Limits
from judgments.core.thresholds import Thresholds

STEPS = 40
# The cost that each kind of mistake is charged at.
COST_OF = {
    "wrong": "mistake_cost",
    "wrongly_approved": "false_approval_cost",
    "wrongly_blocked": "false_block_cost",
}


def costs_needed(subject: Subject) -> list[str]:
    mistakes = ["false_approval_cost", "false_block_cost"] if subject.is_guard else ["mistake_cost"]
    return ["volume", "person_cost", *mistakes]


def savings_of(subject: Subject, calibration: Calibration, costs: Costs) -> Savings:
    """On the choosing split. The curve moves the certified setting's threshold, and so passes through it."""
    if missing := [name for name in costs_needed(subject) if getattr(costs, name) is None]:
        raise InputError(*(Problem("Savings cannot be worked out without it.", field=name) for name in missing))
    limits = calibration.targets
    assert limits is not None
    setting = starting_point(subject, limits)
    call_cost = _paid_for_a_decision(subject, setting) if costs.call_cost is None else costs.call_cost

    def priced(threshold: float, shares: dict[str, float]) -> SavingsAt:
        volume = costs.volume or 0
        handling = volume * (1 - shares["to_a_person"]) * (costs.person_cost or 0)
        mistakes = volume * sum(
            shares[fate] * getattr(costs, COST_OF[fate]) for fate in COST_OF if fate in shares
        )
        calls = volume * (call_cost or 0)
        amounts = (handling - mistakes - calls, handling, mistakes, calls)
        return SavingsAt(threshold, *(round(amount, 2) for amount in amounts))

    by_threshold, own = _shares_by_threshold(subject, setting), _threshold_of(subject, setting)
    curve = [priced(threshold, shares) for threshold, shares in by_threshold.items()]
    best = max(curve, key=lambda point: (point.net, point.threshold))
    if not calibration.certified:
        return Savings(call_cost, curve, None, None, best)
    worst = _at_the_limits(subject, limits, setting, by_threshold[own], costs)
    return Savings(call_cost, curve, priced(own, by_threshold[own]), priced(own, worst).net, best)


def savings_chart(subject: Subject, savings: Savings) -> Figure:
    hover = "At %{x:.3g}: %{y:$,.0f}<extra></extra>"
    traces = [
        {
            "name": "Net savings",
            "x": [point.threshold for point in savings.curve],
            "y": [point.net for point in savings.curve],
            "mode": "lines",
            "line": {"color": colour(subject.frames.series(subject.backend)), "width": 2},
            "hovertemplate": hover,
        }
    ]
    if point := savings.certified:
        marker = {"size": 13, "symbol": "diamond", "color": "var(--good)"}
        mark = {"x": [point.threshold], "y": [point.net], "mode": "markers", "marker": marker}
        traces.append({"name": "The certified setting", **mark, "hovertemplate": hover})
    return figure(traces, xaxis=axis("Threshold"), yaxis=axis("Net savings", tickformat="$,.0f"))


@remembered(keep=8)
def _shares_by_threshold(subject: Subject, setting: Thresholds) -> dict[float, dict[str, float]]:
    scores = subject.items["score" if subject.has_minimum else "probability"].dropna()
    steps = np.linspace(0, 1, STEPS // 2 + 1)
    thresholds = {*np.r_[steps, scores.quantile(steps)].round(4).tolist(), _threshold_of(subject, setting)}
    shares = {}
    for threshold in sorted(thresholds):
        rows = labelled(subject.decided_by(subject.rule(_moved(subject, setting, threshold))))
        shares[threshold] = {name: float(hits.mean()) for name, hits in fates_of(subject, rows).items()}
    return shares


def _threshold_of(subject: Subject, setting: Thresholds) -> float:
    """The least score or, of a band, the cut that approves."""
    if subject.has_minimum:
        return setting.minimum or 0
    return (setting.low if subject.kind.allow == subject.kind.no else setting.high) or 0


def _moved(subject: Subject, setting: Thresholds, threshold: float) -> Thresholds:
    if subject.has_minimum:
        return replace(setting, minimum=threshold)
    if setting.low == setting.high:
        return Thresholds(threshold, threshold)
    if subject.kind.allow == subject.kind.no:
        return Thresholds(threshold, max(threshold, setting.high or 0))
    return Thresholds(min(threshold, setting.low or 0), threshold)


def _at_the_limits(
    subject: Subject, limits: Limits, setting: Thresholds, shares: dict[str, float], costs: Costs
) -> dict[str, float]:
    rows = labelled(subject.decisions(setting))
    if limits.max_error is None:
        allowed = {
            "wrongly_approved": (limits.max_false_approvals or 0) * rows["gold_deny"].mean(),
            "wrongly_blocked": (limits.max_false_blocks or 0) * rows["gold_allow"].mean(),
        }
        return shares | {fate: max(float(share), shares[fate]) for fate, share in allowed.items()}
    is_wrong = rows["automated"] & (rows["decided"] != rows["gold"])
    spare = limits.max_error * rows["automated"].mean() - is_wrong.mean()
    dearest = max((fate for fate in COST_OF if fate in shares), key=lambda fate: getattr(costs, COST_OF[fate]))
    return shares | {dearest: shares[dearest] + max(float(spare), 0)}


def _paid_for_a_decision(subject: Subject, setting: Thresholds) -> float | None:
    """None unless every request of the run has a price."""
    results = subject.results()
    priced, cost = spent(results.spec, results.calls)
    if cost is None or priced < results.calls["requests"].sum():
        return None
    return float(cost / len(subject.decisions(setting)))
