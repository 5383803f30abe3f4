"""Applying thresholds to stored answers: what each item comes to."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd

from benchmarks.reports.frames import Frames, frames_of, remembered
from benchmarks.reports.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.errors import InputError
from judgments.core.items import ItemStatus, Kind
from judgments.core.statistics.arrays import Bools, Floats, Integers
from judgments.core.thresholds import DECIMALS, Thresholds

# The category code of a missing label.
NONE = -1


class Outcome(IntEnum):
    """A labelled item is exactly one of the first five."""

    CORRECT = 0
    MISTAKE = 1
    ABSTAINED = 2
    SKIPPED = 3
    ERROR = 4
    UNLABELLED = 5


@remembered(keep=12)
def judged(frames: Frames, backend: str, selection: Selection) -> pd.DataFrame:
    """One backend's selected items, with the columns that `judge` adds."""
    if backend not in frames.by_backend:
        raise InputError(f"{frames.run} has no backend “{backend}”. It has: {', '.join(frames.by_backend)}.")
    results = frames.by_backend[backend].within(selection)
    kinds, thresholds = selection.kinds_in(frames.run), selection.thresholds_in(frames.run)
    return judge(results.items, kinds, thresholds, has_fallback=not results.spec.is_baseline)


def judge(
    items: pd.DataFrame, kinds: Sequence[Kind], thresholds: Thresholds, *, has_fallback: bool = True
) -> pd.DataFrame:
    """The items of these kinds, as `Rule.label` reads one, with more columns.

    `decided` is the label acted on, and `leaning` the likelier label whatever the thresholds. For guards,
    `gold_allow` and `gold_deny` are the denominators of `false_block` and `false_approval`.
    """
    is_wanted = items["kind"].isin([kind.name for kind in kinds])
    items = items if is_wanted.all() else items[is_wanted]
    labels, gold = items["gold"].cat.categories, _codes(items, "gold")
    probability, score = items["probability"].to_numpy(), items["score"].to_numpy()
    answer = _codes(items, "answer")
    has_probability = ~np.isnan(probability)
    decided = np.where(_has_status(items, ItemStatus.ANSWERED), answer, NONE)
    if thresholds.minimum is not None:
        is_gated = ~np.isnan(score) & ~has_probability
        decided = np.where(is_gated, np.where(thresholds.is_sure(score), answer, NONE), decided)

    leaning = answer.copy()
    allow, also_allow = np.full((2, len(items)), NONE)
    falls_open, falls_shut = np.zeros((2, len(items)), dtype=bool)
    for kind in kinds:
        rows = (items["kind"] == kind.name).to_numpy()
        banded = rows & has_probability
        yes, no = labels.get_loc(kind.yes), labels.get_loc(kind.no)
        leaning[banded] = np.where(probability[banded] >= 0.5, yes, no)
        if thresholds.high is not None:
            decided[banded] = _cut(probability[banded], kind, thresholds, yes, no)
        if thresholds.high is not None and thresholds.minimum is None and kind.is_yes_no:
            stated = rows & ~has_probability & ~np.isnan(score)
            implied = np.where(answer[stated] == yes, score[stated], (1 - score[stated]).round(DECIMALS))
            agrees = _cut(implied, kind, thresholds, yes, no) == answer[stated]
            decided[stated] = np.where(agrees, answer[stated], NONE)
        if kind.allow is not None:
            allow[rows] = labels.get_loc(kind.allow)
            also_allow[rows] = labels.get_loc(kind.also_allow if kind.also_allow in labels else kind.allow)
            falls_open[rows] = has_fallback and kind.fallback == "allow"
            falls_shut[rows] = has_fallback and kind.fallback == "deny"

    is_guarded, is_undecided = (allow != NONE) & (gold != NONE), decided == NONE
    should_pass, passes = ((codes == allow) | (codes == also_allow) for codes in (gold, decided))
    gold_allow, gold_deny = is_guarded & should_pass, is_guarded & ~should_pass
    return items.assign(
        decided=pd.Categorical.from_codes(decided, labels, validate=False),
        leaning=pd.Categorical.from_codes(leaning, labels, validate=False),
        outcome=_outcomes(items, gold, decided),
        gold_allow=gold_allow,
        gold_deny=gold_deny,
        false_approval=gold_deny & np.where(is_undecided, falls_open, passes),
        false_block=gold_allow & np.where(is_undecided, falls_shut, ~passes),
    )


def thresholds_in_force(run: Run, selection: Selection) -> dict[str, float | None]:
    """The selection's, else the run's, else the definition's own."""
    own, kinds = Thresholds(), selection.kinds_in(run)
    for kind in kinds:
        own = own.over(kind.thresholds)
    cuts = selection.thresholds_in(run).over(own)
    has_band = any(kind.has_band for kind in kinds)
    has_minimum = not all(kind.is_yes_no for kind in kinds) or _has_stated_answers(frames_of(run))
    return {
        "low": cuts.low if has_band else None,
        "high": cuts.high if has_band else None,
        "minimum": cuts.minimum if has_minimum else None,
    }


def labelled(items: pd.DataFrame) -> pd.DataFrame:
    is_labelled = items["outcome"] != Outcome.UNLABELLED
    return items if is_labelled.all() else items[is_labelled]


def scored(items: pd.DataFrame) -> tuple[Floats, Bools, Integers]:
    """The labelled answers that have a score, before any threshold: scores, whether right, and groups."""
    gold, score = _codes(items, "gold"), items["score"].to_numpy()
    keep = (gold != NONE) & ~np.isnan(score)
    return (
        score[keep].round(DECIMALS),
        (_codes(items, "leaning") == gold)[keep],
        items["group"].to_numpy()[keep],
    )


@remembered(keep=1)
def _has_stated_answers(frames: Frames) -> bool:
    """Whether a recorded yes or no came with a score in place of P(yes)."""
    recorded = (each.items for each in frames.by_backend.values() if each.spec.protocol == "recorded")
    return any((items["score"].notna() & items["probability"].isna()).any() for items in recorded)


def _cut(probability: Floats, kind: Kind, thresholds: Thresholds, yes: int, no: int) -> Integers:
    says_no = thresholds.says_no(probability, at_low=kind.no_at_low)
    return np.select([thresholds.says_yes(probability), says_no], [yes, no], NONE)


def _outcomes(items: pd.DataFrame, gold: Integers, decided: Integers) -> Integers:
    cases = {
        Outcome.UNLABELLED: gold == NONE,
        Outcome.CORRECT: decided == gold,
        Outcome.MISTAKE: decided != NONE,
        Outcome.ERROR: _has_status(items, ItemStatus.ERROR),
        Outcome.SKIPPED: _has_status(items, ItemStatus.SKIPPED),
    }
    return np.select(list(cases.values()), list(cases), Outcome.ABSTAINED).astype(np.int8)


def _codes(items: pd.DataFrame, column: str) -> Integers:
    return np.asarray(items[column].cat.codes)


def _has_status(items: pd.DataFrame, status: ItemStatus) -> Bools:
    return np.asarray(items["status"] == status.value)
