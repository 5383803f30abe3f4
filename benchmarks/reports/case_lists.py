"""The cases behind a figure."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from benchmarks.datasets.browsing import positions_holding
from benchmarks.reports import pairs
from benchmarks.reports.between_runs import TwoRuns
from benchmarks.reports.case_filter import VIEWS, CaseFilter
from benchmarks.reports.documents import ListedItem, ScoredItem
from benchmarks.reports.stability import passes_by_variation, spread_by_item
from benchmarks.results.actions import PLACE
from benchmarks.results.figures import counted_items
from benchmarks.results.frames import decision_numbers, remembered
from benchmarks.results.outcomes import Outcome
from benchmarks.results.reading import Readout, judged
from benchmarks.runs.models import Run
from judgments.core.errors import InputError


@remembered(keep=4)
def matching(readout: Readout, wanted: CaseFilter) -> tuple[pd.DataFrame, Any]:
    """Judged items, and the row numbers of those that are wanted: one for each thing that the figure counts."""
    items = _candidates(readout, wanted)
    keep = np.ones(len(items), dtype=bool)
    if wanted.show:
        if wanted.show not in VIEWS:
            raise InputError(f"Cannot show “{wanted.show}”. Choose one of {', '.join(VIEWS)}.")
        keep &= counted_items(items)[wanted.show]
    for column, value in (("gold", wanted.gold), ("decided", wanted.answer)):
        if value:
            keep &= (items[column] == value).to_numpy()
    if wanted.search.strip():
        found = positions_holding(wanted.search, readout.run.dataset.stored_cases())
        keep &= items["case"].isin(found).to_numpy()
    return items, np.flatnonzero(keep)


def _candidates(readout: Readout, wanted: CaseFilter) -> pd.DataFrame:
    backend = wanted.backend or readout.frames.default_backend
    items, results = readout.items(backend), readout.results(backend)
    if sum(map(bool, (wanted.failure, wanted.measure, wanted.flipped, wanted.versus))) > 1:
        raise InputError("A list can be narrowed by just one of failure, measure, flipped and versus.")
    if wanted.failure:
        return _an_item_for_each(results.calls[results.calls["failure"] == wanted.failure], readout, backend)
    if wanted.measure:
        shares = results.measures[results.measures["name"] == wanted.measure]
        shares = shares.assign(counted=shares["out_of"] - shares["count"] if wanted.rest else shares["count"])
        return _an_item_for_each(shares[shares["counted"] > 0], readout, backend)
    if wanted.flipped:
        spread = spread_by_item(passes_by_variation(readout, backend).get(wanted.flipped, items[:0]))
        return items[items["item"].isin(spread.index[spread["flipped"]])].drop_duplicates("item")
    if wanted.versus:
        if wanted.versus_run:
            matched = TwoRuns(readout, Run.numbered(wanted.versus_run)).match(backend, wanted.versus)
        else:
            matched = pairs.match("", items, "", readout.items(wanted.versus))
        items, other = matched.a, matched.b
        beside = items.assign(versus=other["decided"].array, versus_outcome=other["outcome"].to_numpy())
        return beside.iloc[np.flatnonzero(_differing(items, other, wanted.gap))]
    return items


def _an_item_for_each(decisions: pd.DataFrame, readout: Readout, backend: str) -> pd.DataFrame:
    """Each decision with its most telling item: a mistake, or else one without an answer. It may have none."""
    items, results = readout.items(backend), readout.results(backend)
    if len(results.permuted):
        permuted = judged(replace(results, items=results.permuted), readout.kinds, readout.rule(backend))
        items = pd.concat([items, permuted])
    items = items[np.isin(decision_numbers(items), decision_numbers(decisions))]
    rank = items["outcome"].replace(Outcome.CORRECT, Outcome.ERROR).to_numpy()
    telling = items.iloc[np.argsort(rank, kind="stable")].drop_duplicates(["case", "repeat"])
    rows = decisions.filter([*PLACE, "counted"]).merge(telling, on=PLACE, how="left")
    marks = {name: rows[name].eq(True) for name in items.select_dtypes(bool)}
    return rows.assign(**marks, outcome=rows["outcome"].fillna(Outcome.UNLABELLED).astype(np.int8))


def _differing(items: pd.DataFrame, other: pd.DataFrame, gap: str) -> Any:
    if not gap:
        return ~pairs.same_labels(items["decided"], other["decided"])
    if gap not in ("won", "lost"):
        raise InputError(f"The gap is won or lost, and not “{gap}”.")
    ours, theirs = (side["outcome"].to_numpy() == Outcome.CORRECT for side in (items, other))
    return ours & ~theirs if gap == "won" else theirs & ~ours


def rows_of(items: pd.DataFrame) -> list[ScoredItem]:
    """Judged items as plain data."""
    columns = {
        "position": items["case"],
        **{name: items[name] for name in ("repeat", "scenario", "split", "kind", "key", "gold")},
        "answer": items["decided"],
        **{name: items[name] for name in ("leaning", "automated", "score", "probability")},
        **{name: items[name] for name in ("false_approval", "false_block")},
        **({"versus": items["versus"]} if "versus" in items else {}),
        **({"counted": items["counted"].astype(int)} if "counted" in items else {}),
    }
    values = {
        name: [None if value != value else value for value in each.tolist()] for name, each in columns.items()
    }
    names = [outcome.name.lower() for outcome in Outcome]
    for column in ("outcome", "versus_outcome"):
        if column in items:
            values[column] = [names[code] for code in items[column].tolist()]
    return cast(
        list[ScoredItem], [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
    )


def rows_with_cases(run: Run, items: pd.DataFrame) -> list[ListedItem]:
    rows = rows_of(items)
    cases = run.dataset.cases_at(row["position"] for row in rows)
    return [{**row, "id": cases[row["position"]].id, "input": cases[row["position"]].input} for row in rows]
