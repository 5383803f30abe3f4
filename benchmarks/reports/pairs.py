"""Is the gap real? Two backends, or one in two runs, compared item by item."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import UNSET, UnsetType

from benchmarks.reports.documents import Pair
from benchmarks.results.frames import item_numbers
from benchmarks.results.outcomes import Outcome, labelled
from judgments.core.cases import folded
from judgments.core.statistics.comparison import Comparison, compare, holm_adjusted


class Matched(NamedTuple):
    """The labelled items that two sides both have, row for row."""

    a_name: str
    b_name: str
    a: pd.DataFrame
    b: pd.DataFrame
    # How many more were left out because their labels differ.
    other_label: int

    def comparison(self, rows: Any = slice(None)) -> Comparison:
        a, b = (side["outcome"].to_numpy()[rows] == Outcome.CORRECT for side in (self.a, self.b))
        return compare(a, b, self.a["group"].to_numpy()[rows])

    def described(self, comparison: Comparison, scenario: str | UnsetType = UNSET) -> Pair:
        winner = {"a": self.a_name, "b": self.b_name, None: None}[comparison.winner]
        figures: dict[str, Any] = vars(comparison) | {"winner": winner}
        return Pair(a=self.a_name, b=self.b_name, scenario=scenario, **figures)


def match(a_name: str, a: pd.DataFrame, b_name: str, b: pd.DataFrame) -> Matched:
    a, b = labelled(a), labelled(b)
    a_keys, b_keys = item_numbers(a), item_numbers(b)
    if not np.array_equal(a_keys, b_keys):
        _, in_a, in_b = np.intersect1d(a_keys, b_keys, return_indices=True)
        in_order = np.argsort(in_a)
        a, b = a.iloc[in_a[in_order]], b.iloc[in_b[in_order]]
    # A label that was corrected between two runs would count as a change in the backend.
    same_gold = same_labels(a["gold"], b["gold"], spelling=folded)
    if not same_gold.all():
        a, b = a[same_gold], b[same_gold]
    return Matched(a_name, b_name, a, b, int((~same_gold).sum()))


def same_labels(a: pd.Series, b: pd.Series, spelling: Callable[[str], str] = str) -> Any:
    numbers: dict[str, int] = {}

    def numbered(side: pd.Series) -> Any:
        own = [numbers.setdefault(spelling(label), len(numbers)) for label in side.cat.categories]
        # The code of a missing label is -1, which picks the last.
        return np.array([*own, -1], dtype=np.int32)[side.cat.codes.to_numpy()]

    return numbered(a) == numbered(b)


def has_answers(items: pd.DataFrame) -> bool:
    return bool((items["decided"].notna() | items["score"].notna()).any())


def overall(matches: Sequence[Matched]) -> list[Pair]:
    comparisons = holm_adjusted([matched.comparison() for matched in matches])
    return [matched.described(each) for matched, each in zip(matches, comparisons, strict=True)]


def by_scenario(matches: Sequence[Matched], scenarios: Sequence[str]) -> list[Pair]:
    """Winners allow for all the scenarios and pairs that are compared."""
    cells = [
        (matched, scenario, rows)
        for matched in matches
        for scenario, rows in rows_by_scenario(matched.a, scenarios).items()
    ]
    comparisons = holm_adjusted([matched.comparison(rows) for matched, _, rows in cells])
    return [
        matched.described(comparison, scenario=scenario)
        for (matched, scenario, _), comparison in zip(cells, comparisons, strict=True)
    ]


def rows_by_scenario(frame: pd.DataFrame, scenarios: Sequence[str]) -> dict[str, Any]:
    rows = frame.groupby("scenario", observed=True).indices if scenarios else {}
    return {scenario: rows[scenario] for scenario in scenarios if scenario in rows}
