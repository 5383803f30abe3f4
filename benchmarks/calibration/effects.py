"""What a setting does to the cases, and whether that is within the limits."""

from collections.abc import Iterator
from typing import Literal

import msgspec
import numpy as np
import pandas as pd

from benchmarks.calibration.subject import Subject
from benchmarks.results import held_out
from benchmarks.results.figures import item_figures
from benchmarks.results.frames import remembered
from benchmarks.results.models import Look
from benchmarks.results.outcomes import Outcome, labelled
from benchmarks.results.reading import note_look
from judgments.core.figures import Rate
from judgments.core.limits import Limits
from judgments.core.rule import ESCALATE
from judgments.core.statistics.arrays import Bools
from judgments.core.statistics.rates import grouped_rate
from judgments.core.thresholds import Thresholds
from judgments.policies.evidence import Confirmation, Effects, Worst


def effects(subject: Subject, thresholds: Thresholds) -> Effects:
    # The reader may have named the held-out split as the one to choose on.
    note_look(subject.run, subject.at(thresholds))
    return _effects(subject, thresholds, None)


def confirm(subject: Subject, limits: Limits, thresholds: Thresholds) -> tuple[Effects, Confirmation]:
    """A frozen setting on the held-out split, which counts as a look at it."""
    held_out.note(subject.run, Look.At.HELD_OUT, thresholds)
    split = subject.splits.held_out
    bounds = [
        (*(grouped_rate(rows["is_wrong"].to_numpy(), rows[related].to_numpy()).interval or (0, 1)), limit)
        for rows, limit in _limited(subject, limits, thresholds, split)
        for related in ("group", "draw")
    ]
    figures = _effects(subject, thresholds, split)
    if any(low > limit for low, _, limit in bounds):
        return figures, "missed"
    return figures, "met" if all(high <= limit for _, high, limit in bounds) else "too_close_to_call"


def worst(
    subject: Subject, limits: Limits, thresholds: Thresholds, by: Literal["gold", "scenario"]
) -> Worst | None:
    """The one whose error is most surely high, so that a class with one case does not always win."""
    rows = labelled(subject.decisions(thresholds))
    if limits.max_error is None:
        rows = rows.assign(is_wrong=rows["false_approval"] | rows["false_block"])
    else:
        rows = _enforced(rows)
    found = (Worst(name, error) for name, error in errors_by(rows, rows[by]).items())
    return max(found, key=lambda each: each.error.interval or (0, 0), default=None)


def errors_by(rows: pd.DataFrame, classes: pd.Series) -> dict[str, Rate]:
    """For each class, the share of its rows that `is_wrong` marks."""
    is_wrong, groups = rows["is_wrong"].to_numpy(), rows["group"].to_numpy()
    places = rows.groupby(classes.array, observed=True).indices
    return {str(name): grouped_rate(is_wrong[own], groups[own]) for name, own in places.items()}


def fates_of(subject: Subject, rows: pd.DataFrame) -> dict[str, Bools]:
    """Each labelled decision meets exactly one fate. A count and its list both come from here."""
    if subject.is_guard:
        fates = {"wrongly_approved": rows["false_approval"], "wrongly_blocked": rows["false_block"]}
        fates["to_a_person"] = ~rows["automated"] & (subject.kind.fallback == ESCALATE)
    else:
        fates = {"wrong": is_automated_wrongly(rows), "to_a_person": ~rows["automated"]}
    others = {name: hits.to_numpy() for name, hits in fates.items()}
    return {"right": ~np.any(list(others.values()), axis=0)} | others


def is_automated_wrongly(rows: pd.DataFrame) -> pd.Series:
    return rows["automated"] & (rows["outcome"] == Outcome.MISTAKE)


def _limited(
    subject: Subject, limits: Limits, thresholds: Thresholds, split: str | None
) -> Iterator[tuple[pd.DataFrame, float]]:
    """Each limit with the rows that it is a share of. `is_wrong` marks those that count against it."""
    rows = labelled(subject.decisions(thresholds, split))
    if limits.max_error:
        for each in (rows, *subject.other_decisions(split).values()):
            yield _enforced(each), limits.max_error
    for own in limits.classes:
        if own.max_error and len(picked := _enforced(rows[rows["decided"] == own.name])):
            yield picked, own.max_error
        if own.max_missed:
            yield rows.assign(is_wrong=is_automated_wrongly(rows))[rows["gold"] == own.name], own.max_missed
    if limits.max_false_approvals:
        yield rows.assign(is_wrong=rows["false_approval"])[rows["gold_deny"]], limits.max_false_approvals
    if limits.max_false_blocks:
        yield rows.assign(is_wrong=rows["false_block"])[rows["gold_allow"]], limits.max_false_blocks


def _enforced(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(is_wrong=rows["outcome"] == Outcome.MISTAKE)[rows["automated"]]


@remembered(keep=256)
def _effects(subject: Subject, thresholds: Thresholds, split: str | None) -> Effects:
    decisions = subject.decisions(thresholds, split)
    rows = labelled(decisions)
    groups = rows["group"].to_numpy()
    shares = {name: grouped_rate(hits, groups) for name, hits in fates_of(subject, rows).items()}
    return Effects(**msgspec.structs.asdict(item_figures(decisions)), shares=shares)
