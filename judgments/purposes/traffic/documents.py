"""A purpose's traffic as the API answers it."""

from collections import Counter
from typing import TypedDict

from judgments.purposes.totals import FAILED, Figures
from judgments.purposes.traffic.baselines import AgainstToday, against_today
from judgments.purposes.traffic.selection import Selection
from judgments.purposes.traffic.summary import by_cohort_field, by_scenario


class AddedLatency(TypedDict):
    p50: int | None
    p95: int | None


class TrafficFigures(TypedDict):
    records: int
    would_block: int
    blocked: int
    stopped_by_fallback: int
    errors: int
    abstained: int
    skipped: int
    latency_ms: AddedLatency


class TrafficUsage(TypedDict):
    calls: int
    with_usage: int
    input_tokens: int | None
    output_tokens: int | None


class TrafficDocument(TrafficFigures):
    stand_in: str | None
    left_out: int
    errors_by_reason: dict[str, int]
    dropped: int
    in_other_mode: int
    without_input: int
    without_probability: int
    usage: TrafficUsage
    contradictions: dict[str, int]
    unconfirmed_denials: int
    against_today: AgainstToday | None
    scenarios: dict[str, TrafficFigures]
    versions: dict[str, TrafficFigures]
    models: dict[str, TrafficFigures]


def figures_document(figures: Figures) -> TrafficFigures:
    counts = figures.counts
    return {
        "records": counts["records"],
        "would_block": counts["would_block"],
        "blocked": counts["blocked"],
        "stopped_by_fallback": counts["stopped_by_fallback"],
        "errors": counts["errors"],
        "abstained": counts["inconclusive"],
        "skipped": counts["skipped"],
        "latency_ms": {"p50": figures.p50, "p95": figures.p95},
    }


def traffic_document(selection: Selection) -> TrafficDocument:
    figures = Figures.of(selection.cohorts)
    counts = figures.counts
    errors: Counter[str] = Counter()
    for (status, reason), count in figures.reasons.items():
        if status in FAILED:
            errors[reason] += count
    usage = TrafficUsage(
        calls=counts["calls"],
        with_usage=counts["with_usage"],
        input_tokens=counts["input_tokens"] if counts["with_usage"] else None,
        output_tokens=counts["output_tokens"] if counts["with_usage"] else None,
    )
    return {
        **figures_document(figures),
        "stand_in": selection.stand_in or None,
        "left_out": selection.left_out,
        "errors_by_reason": dict(errors),
        "dropped": selection.purpose.dropped,
        "in_other_mode": selection.purpose.in_other_mode,
        "without_input": figures.without_input,
        "without_probability": counts["records"] - sum(figures.scores.values()),
        "usage": usage,
        "contradictions": {
            kind: counts[kind] for kind in ("denied_yet_executed", "executed_twice", "unknown_outcome")
        },
        "unconfirmed_denials": figures.unconfirmed_denials,
        "against_today": against_today(selection, figures),
        "scenarios": {name: figures_document(row) for name, row in by_scenario(selection)},
        "versions": {name: figures_document(row) for name, row in by_cohort_field(selection, "version")},
        "models": {name: figures_document(row) for name, row in by_cohort_field(selection, "model")},
    }
