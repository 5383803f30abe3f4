"""The cases behind a figure."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import pandas as pd

from benchmarks.datasets.browsing import find_cases
from benchmarks.reports import pairs
from benchmarks.reports.between_runs import TwoRuns
from benchmarks.reports.case_filter import CaseFilter
from benchmarks.reports.documents import ListedItem, ScoredItem
from benchmarks.reports.stability import passes_by_variation, spread_by_item
from benchmarks.results.frames import decision_numbers, remembered
from benchmarks.results.outcomes import Outcome
from benchmarks.results.reading import Readout
from benchmarks.runs.models import Run
from judgments.core.errors import InputError

# What can be shown, with its title and its test.
VIEWS: dict[str, tuple[str, Callable[[pd.DataFrame], pd.Series]]] = {
    "labelled": ("Labelled", lambda items: items["outcome"] != Outcome.UNLABELLED),
    "correct": ("Correct", lambda items: items["outcome"] == Outcome.CORRECT),
    "mistakes": ("Mistakes", lambda items: items["outcome"] == Outcome.MISTAKE),
    "abstained": ("Abstained", lambda items: items["outcome"] == Outcome.ABSTAINED),
    "skipped": ("Skipped", lambda items: items["outcome"] == Outcome.SKIPPED),
    "errors": ("Errors", lambda items: items["outcome"] == Outcome.ERROR),
    "unlabelled": ("Unlabelled", lambda items: items["outcome"] == Outcome.UNLABELLED),
    "enforced": ("Enforced", lambda items: items["automated"] & (items["outcome"] != Outcome.UNLABELLED)),
    "enforced_correct": (
        "Enforced and correct",
        lambda items: items["automated"] & (items["outcome"] == Outcome.CORRECT),
    ),
    "enforced_mistakes": (
        "Enforced mistakes",
        lambda items: items["automated"] & (items["outcome"] == Outcome.MISTAKE),
    ),
    "handed_off": (
        "Handed to a person",
        lambda items: items["hands_off"] & (items["outcome"] <= Outcome.MISTAKE),
    ),
    "not_automated": (
        "Not enforced",
        lambda items: ~items["automated"] & (items["outcome"] != Outcome.UNLABELLED),
    ),
    "undecided": ("No answer", lambda items: items["outcome"].between(Outcome.ABSTAINED, Outcome.ERROR)),
    "false_approvals": ("False approvals", lambda items: items["false_approval"]),
    "false_blocks": ("False blocks", lambda items: items["false_block"]),
}


@remembered(keep=4)
def matching(readout: Readout, wanted: CaseFilter) -> tuple[pd.DataFrame, Any]:
    """Judged items, and the row numbers of those that are wanted."""
    backend = wanted.backend or readout.frames.default_backend
    items, results = readout.items(backend), readout.results(backend)
    keep = np.ones(len(items), dtype=bool)
    if wanted.versus:
        if wanted.versus_run:
            matched = TwoRuns(readout, Run.numbered(wanted.versus_run)).match(backend, wanted.versus)
        else:
            matched = pairs.match("", items, "", readout.items(wanted.versus))
        items, other = matched.a, matched.b
        keep = _differing(items, other, wanted.gap)
        items = items.assign(versus=other["decided"].array, versus_outcome=other["outcome"].to_numpy())
    if wanted.show:
        if wanted.show not in VIEWS:
            raise InputError(f"Cannot show “{wanted.show}”. Choose one of {', '.join(VIEWS)}.")
        keep &= VIEWS[wanted.show][1](items).to_numpy()
    for column, value in (("gold", wanted.gold), ("decided", wanted.answer)):
        if value:
            keep &= (items[column] == value).to_numpy()
    for frame, column, value in [
        (results.calls, "failure", wanted.failure),
        (results.measures, "name", wanted.measure),
    ]:
        if value:
            keep &= np.isin(decision_numbers(items), decision_numbers(frame[frame[column] == value]))
    if wanted.flipped:
        passes = passes_by_variation(readout, backend).get(wanted.flipped, items[:0])
        spread = spread_by_item(passes)
        keep &= items["item"].isin(spread.index[spread["flipped"]]).to_numpy()
    if wanted.search:
        found = find_cases(readout.run.dataset, search=wanted.search).values_list("position", flat=True)
        keep &= items["case"].isin(list(found)).to_numpy()
    return items, np.flatnonzero(keep)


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
    stored = run.dataset.stored_cases().filter(position__in={row["position"] for row in rows})
    cases = {each.position: each.case for each in stored}
    return [{**row, "id": cases[row["position"]].id, "input": cases[row["position"]].input} for row in rows]
