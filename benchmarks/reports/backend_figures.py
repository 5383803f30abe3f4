"""One backend's part of a report."""

import numpy as np
import pandas as pd
from msgspec import convert, structs

from benchmarks.reports import pairs
from benchmarks.reports.documents import (
    BackendFigures,
    Derivation,
    Latency,
    PauseOfBackend,
    ScenarioFigures,
    TokenUsage,
)
from benchmarks.reports.stability import stability
from benchmarks.results.figures import COUNTED, item_figures, score_figures, spent, tally
from benchmarks.results.frames import Columns, Results, arrays_of, part_of
from benchmarks.results.reading import Readout
from benchmarks.runs.models import Run, RunBackend, RunRecord
from benchmarks.runs.sheets import USAGE
from judgments.core.backends.base import BackendSpec
from judgments.core.figures import ItemFigures, Rate
from judgments.core.items import ItemStatus
from judgments.core.requirements.panels import CASCADE
from judgments.core.statistics.rates import percentiles, rate, rate_of_group_counts
from judgments.core.thresholds import Thresholds

# The worker's own delay is flagged once it could be a noticeable part of the measured latency.
NOTICEABLE_LAG_MS, NOTICEABLE_LAG_SHARE = 5, 0.1


def backend_figures(readout: Readout, name: str, scenarios: list[str]) -> BackendFigures:
    results, items = readout.results(name), readout.items(name)
    models = tally(results.calls["model"])
    return BackendFigures(
        **structs.asdict(_with_calls(items, results.calls, results.spec)),
        timed=int(results.calls["elapsed_ms"].count()),
        failures=tally(results.calls["failure"]),
        commonest_failure=_commonest_failure(readout.run, results),
        protocol=results.spec.protocol,
        synthetic=results.spec.is_synthetic,
        derived=_derivation(results),
        region=results.spec.region,
        requested_model=results.spec.model,
        served_models=models,
        model_changed=len(models) > 1,
        scores=score_figures(items),
        beyond_thresholds=_beyond_thresholds(items, results.spec, readout.rule(name).thresholds),
        held_back_without_score=_held_back_without_score(items),
        stability=stability(readout, name),
        measures=_measures(results.measures),
        kinds=_by_kind(readout, name),
        scenarios=_by_scenario(items, results, scenarios),
    )


def with_progress(figures: BackendFigures, backend: RunBackend) -> BackendFigures:
    """Adds how far the backend has come, and how. Its figures count finished decisions only."""
    # A workflow reports its own decision times, so the worker's delay shows only in the whole call.
    # A free backend runs in the worker, whose delay is then that backend's own work.
    p50 = None if backend.spec.is_free else figures.end_to_end_ms.p50 or figures.latency_ms.p50
    lag = backend.worker_lag_ms
    pauses = convert(list(backend.pauses.all()), list[PauseOfBackend], from_attributes=True)
    return structs.replace(
        figures,
        definition=str(backend.definition),
        reused=0 if backend.spec.is_baseline else backend.reused,
        pauses=pauses,
        made_again=sum(pause.made_again for pause in pauses),
        pending=backend.total - backend.done,
        stopped_because=backend.stopped_because or None,
        worker_lag_ms=lag or None,
        worker_was_bottleneck=p50 is not None and lag > max(NOTICEABLE_LAG_MS, NOTICEABLE_LAG_SHARE * p50),
    )


def _by_kind(readout: Readout, backend: str) -> dict[str, ItemFigures]:
    if len(readout.run.definition.area.kinds) == 1:
        return {}
    spec = readout.results(backend).spec
    return {name: _item_figures(items, spec) for name, items in readout.items_by_kind(backend).items()}


def _by_scenario(items: pd.DataFrame, results: Results, scenarios: list[str]) -> dict[str, ScenarioFigures]:
    calls = results.calls
    call_rows = pairs.rows_by_scenario(calls, scenarios)
    item_columns, call_columns = arrays_of(items, COUNTED), arrays_of(calls, calls.select_dtypes("number"))
    return {
        scenario: _with_calls(
            part_of(item_columns, rows), part_of(call_columns, call_rows[scenario]), results.spec
        )
        for scenario, rows in pairs.rows_by_scenario(items, scenarios).items()
    }


def _item_figures(items: Columns, spec: BackendSpec) -> ItemFigures:
    figures = item_figures(items)
    if spec.is_baseline and figures.skipped == figures.labelled:
        # Nobody recorded what is decided today, which is not the same as its being wrong.
        rates = figures.rates | dict.fromkeys(("accuracy", "coverage"), rate(0, 0))
        return structs.replace(figures, accuracy=None, coverage=None, rates=rates)
    return figures


def _with_calls(items: Columns, calls: Columns, spec: BackendSpec) -> ScenarioFigures:
    requests, with_usage, tokens_in, tokens_out, _ = (int(calls[name].sum()) for name in USAGE)
    priced, cost = spent(spec, calls)
    return ScenarioFigures(
        **structs.asdict(_item_figures(items, spec)),
        latency_ms=Latency(*percentiles(np.asarray(calls["elapsed_ms"]), (50, 95))),
        end_to_end_ms=Latency(*percentiles(np.asarray(calls["end_to_end_ms"]), (50, 95))),
        usage=TokenUsage(requests, with_usage, *((tokens_in, tokens_out) if with_usage else (None, None))),
        cost_usd=cost if priced == requests else None,
        cost_usd_at_least=cost,
        cost_usd_per_request=None if cost is None else cost / priced,
    )


def _measures(measures: pd.DataFrame) -> dict[str, Rate | int]:
    """A rate for each measure that has a denominator, and a count for the others."""
    figures: dict[str, Rate | int] = {}
    for name, shares in measures.groupby("name", observed=True):
        if shares["out_of"].isna().all():
            figures[name] = int(shares["count"].sum())
        else:
            by_group = shares.groupby("group")[["count", "out_of"]].sum()
            figures[name] = rate_of_group_counts(by_group["count"].to_numpy(), by_group["out_of"].to_numpy())
    return figures


def _derivation(results: Results) -> Derivation | None:
    if not results.spec.is_derived:
        return None
    escalated = int(results.calls["escalated"].sum()) if results.spec.options["rule"] == CASCADE else None
    return Derivation(**results.spec.options, decisions=len(results.calls), escalated=escalated)


def _beyond_thresholds(items: pd.DataFrame, spec: BackendSpec, given: Thresholds) -> int:
    """How many of a model's answers are enforced whatever thresholds were given, for want of a score."""
    if given == Thresholds() or spec.is_baseline or spec.is_derived:
        return 0
    return int((items["automated"] & items["score"].isna()).sum())


def _held_back_without_score(items: pd.DataFrame) -> int:
    is_bare = items["score"].isna() & (items["status"] == ItemStatus.ANSWERED.value)
    return int((is_bare & items["decided"].isna()).sum())


def _commonest_failure(run: Run, results: Results) -> str | None:
    """Its code, with what was said about it the first time."""
    if not (reason := next(iter(tally(results.calls["failure"])), None)):
        return None
    first = results.calls.loc[(results.calls["failure"] == reason).idxmax()]
    records = RunRecord.objects.filter(backend__in=run.backends.filter(name=results.spec.name))
    record = records.filter(position=first["case"], repeat=first["repeat"]).first()
    failure = record.decision.failure if record else None
    return f"{reason}: {failure.detail}" if failure and failure.detail else f"{reason}."
