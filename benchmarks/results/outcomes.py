"""The core's `Rule` for a million items at once. A property test holds the two together."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from judgments.core.items import ItemStatus, Kind
from judgments.core.rule import Rule
from judgments.core.statistics.arrays import Bools, Floats, Integers
from judgments.core.thresholds import DECIMALS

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


def judge(items: pd.DataFrame, rule: Rule) -> pd.DataFrame:
    """The items with more columns.

    `decided` is `Rule.label`, and `automated` says whether `Rule.automated` gives it too. Whatever the
    thresholds, `leaning` is the likelier label. `hands_off` says that the pick goes to a person, because
    that is what it means or because the policy holds its class back.
    """
    labels, probability = items["gold"].cat.categories, items["probability"].to_numpy()
    yes, no = _sides(items, rule)
    decided = decided_labels(items, rule)
    leaning = np.where(np.isnan(probability), codes(items, "answer"), np.where(probability >= 0.5, yes, no))
    hands_off = by_label(items, leaning, rule, lambda kind, label: label in kind.hand_off)
    if rule.thresholds.by_class:
        picks = np.where(decided == NONE, leaning, decided)
        least = by_label(items, picks, rule, lambda kind, label: _or_nan(rule.least_score(kind, label)))
        hands_off = hands_off | ~(np.isnan(least) | (items["score"].to_numpy() >= least))
    return items.assign(
        decided=pd.Categorical.from_codes(decided, labels, validate=False),
        leaning=pd.Categorical.from_codes(leaning, labels, validate=False),
        hands_off=hands_off,
        automated=(decided != NONE) & ~hands_off,
        outcome=_outcomes(items, decided),
    )


def decided_labels(items: pd.DataFrame, rule: Rule) -> Integers:
    """`Rule.label` of each item, as a category code."""
    cuts, answer = rule.thresholds, codes(items, "answer")
    decided = np.where(_has_status(items, ItemStatus.ANSWERED), answer, NONE)
    if cuts.high is None and cuts.minimum is None:
        return decided
    probability, score = items["probability"].to_numpy(), items["score"].to_numpy()
    is_tuned = by_kind(items, rule, lambda kind: kind.name in rule.tuned)
    has_probability = is_tuned & ~np.isnan(probability)
    has_only_score = is_tuned & ~has_probability & ~np.isnan(score)
    is_bare = np.isnan(probability) & np.isnan(score)
    if rule.needs_score and is_bare.any():
        decided = np.where(is_bare & by_kind(items, rule, rule.asks_for_score), NONE, decided)
    if cuts.high is not None:
        decided = np.where(has_probability, _in_band(items, rule, probability), decided)
    if cuts.minimum is not None:
        return np.where(has_only_score, np.where(cuts.is_sure(score), answer, NONE), decided)
    is_stated = has_only_score & by_kind(items, rule, lambda kind: kind.is_yes_no)
    if is_stated.any():
        implied = np.where(answer == _sides(items, rule)[0], score, (1 - score).round(DECIMALS))
        decided = np.where(is_stated, np.where(_in_band(items, rule, implied) == answer, answer, NONE), decided)
    return decided


def labelled(items: pd.DataFrame) -> pd.DataFrame:
    is_labelled = items["outcome"] != Outcome.UNLABELLED
    return items if is_labelled.all() else items[is_labelled]


def scored(items: pd.DataFrame) -> tuple[Floats, Bools, Integers]:
    """The labelled answers that have a score, before any threshold: scores, whether right, and groups."""
    gold, score = codes(items, "gold"), items["score"].to_numpy()
    keep = (gold != NONE) & ~np.isnan(score)
    return (
        score[keep].round(DECIMALS),
        (codes(items, "leaning") == gold)[keep],
        items["group"].to_numpy()[keep],
    )


def enforceable(items: pd.DataFrame) -> tuple[Floats, Bools, Integers]:
    """Those of `scored` that some threshold would automate: all but the picks that go to a person."""
    return scored(items[~items["hands_off"]] if items["hands_off"].any() else items)


def by_kind(items: pd.DataFrame, rule: Rule, value: Callable[[Kind], Any]) -> Any:
    """For each item, something about its kind."""
    values = [value(rule.kinds[name]) for name in items["kind"].cat.categories]
    if len(set(values)) <= 1:
        return np.full(len(items), values[0] if values else False)
    return np.array(values)[codes(items, "kind")]


def by_label(items: pd.DataFrame, labels: Integers, rule: Rule, value: Callable[[Kind, Any], Any]) -> Any:
    """For each item, something about its kind and the label whose code is given."""
    # NONE is -1, which picks the last column.
    names = [*items["gold"].cat.categories, None]
    table = np.array([[value(kind, name) for name in names] for kind in rule.kinds.values()])
    rows = table[pd.Index(rule.kinds).get_indexer(items["kind"].cat.categories)]
    return rows[0].take(labels) if len(rows) == 1 else rows[codes(items, "kind"), labels]


def codes(items: pd.DataFrame, column: str) -> Integers:
    return np.asarray(items[column].array.codes)


def _or_nan(value: float | None) -> float:
    return np.nan if value is None else value


def _sides(items: pd.DataFrame, rule: Rule) -> tuple[Integers, Integers]:
    """The codes of each item's yes and no."""
    labels = items["gold"].cat.categories
    code = codes(items, "gold").dtype.type
    return (
        by_kind(items, rule, lambda kind: code(labels.get_loc(kind.yes))),
        by_kind(items, rule, lambda kind: code(labels.get_loc(kind.no))),
    )


def _in_band(items: pd.DataFrame, rule: Rule, probability: Floats) -> Integers:
    cuts, (yes, no) = rule.thresholds, _sides(items, rule)
    at_low = by_kind(items, rule, lambda kind: kind.no_at_low)
    says_no = np.where(at_low, cuts.says_no(probability, at_low=True), cuts.says_no(probability))
    return np.where(cuts.says_yes(probability), yes, np.where(says_no, no, NONE))


def _outcomes(items: pd.DataFrame, decided: Integers) -> Integers:
    gold = codes(items, "gold")
    cases = {
        Outcome.UNLABELLED: gold == NONE,
        Outcome.CORRECT: decided == gold,
        Outcome.MISTAKE: decided != NONE,
        Outcome.ERROR: _has_status(items, ItemStatus.ERROR),
        Outcome.SKIPPED: _has_status(items, ItemStatus.SKIPPED),
    }
    return np.select(list(cases.values()), list(map(np.int8, cases)), np.int8(Outcome.ABSTAINED))


def _has_status(items: pd.DataFrame, status: ItemStatus) -> Bools:
    return np.asarray(items["status"].array == status.value)
