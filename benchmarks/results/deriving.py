"""A derived backend's results, in the same frames as any other backend's."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.results.ballots import Ballots, aligned
from benchmarks.results.frames import Results, decision_numbers
from benchmarks.results.models import DerivedBackend
from benchmarks.results.recipe import Recipe
from benchmarks.runs.sheets import USAGE
from judgments.core.areas.base import Area
from judgments.core.backends.base import DERIVED, BackendSpec
from judgments.core.items import ItemStatus
from judgments.core.statistics.arrays import Bools, Floats


def derive(derived: DerivedBackend, area: Area, by_backend: Mapping[str, Results]) -> Results:
    recipe = derived.recipe
    members = [by_backend[name] for name in recipe.members]
    items, reached = _decide(recipe, area, [member.items for member in members])
    permuted, reached_permuted = _decide(recipe, area, [member.permuted for member in members])
    options = {
        "id": derived.pk,
        "rule": recipe.rule,
        "members": recipe.members,
        "description": str(recipe),
        "synthetic": any(member.spec.is_synthetic for member in members),
    }
    every_pass = pd.concat([frame[["case", "repeat", "status"]] for frame in (items, permuted)])
    calls = _calls(recipe, members, every_pass, np.hstack([reached, reached_permuted]))
    # An area's own measures come from whole replies, which a derived backend does not have.
    no_measures = members[0].measures[:0]
    return Results(BackendSpec(derived.name, DERIVED, options=options), calls, items, no_measures, permuted)


def _decide(recipe: Recipe, area: Area, frames: list[pd.DataFrame]) -> tuple[pd.DataFrame, Bools]:
    ballots = Ballots.of(recipe, area, frames)
    if panel := recipe.panel:
        result = ballots.vote(panel, area.kinds, recipe.thresholds)
        reached = np.ones(ballots.cast.shape, dtype=bool)
    else:
        result, reached = ballots.cascade()
    return ballots.as_items(result), reached


def _calls(recipe: Recipe, members: list[Results], items: pd.DataFrame, reached: Bools) -> pd.DataFrame:
    """One unsure item sends its whole case on, so the next member's whole decision is paid for."""
    frames = aligned([member.calls for member in members], decision_numbers)
    decisions, of_items = decision_numbers(frames[0]), decision_numbers(items)
    asked = np.ones((len(frames), len(decisions)), dtype=bool)
    if recipe.panel is None:
        asked[1:] = [pd.Index(decisions).isin(of_items[tier]) for tier in reached[1:]]

    def by_member(column: str) -> Any:
        return np.where(asked, [frame[column] for frame in frames], 0)

    usage = {name: by_member(name) for name in USAGE}
    prices = np.array([[member.spec.cost_usd(*one) for one in np.eye(3)] for member in members], dtype=float)
    tokens = np.stack([usage[name] for name in ("input_tokens", "output_tokens", "cached_tokens")], axis=1)
    costs = (tokens * prices[:, :, np.newaxis]).sum(axis=1)
    is_free = [[member.spec.is_free] for member in members]
    has_failed = pd.Index(decisions).isin(of_items[items["status"] == ItemStatus.ERROR.value])
    return frames[0].assign(
        **{name: counts.sum(axis=0) for name, counts in usage.items()},
        cost_usd=np.nansum(costs, axis=0),
        priced=np.where(is_free, usage["requests"], usage["with_usage"] * ~np.isnan(costs)).sum(axis=0),
        escalated=asked[1:].any(axis=0),
        elapsed_ms=_latency(by_member("elapsed_ms"), usage["requests"] > 0, in_turn=recipe.panel is None),
        end_to_end_ms=np.nan,
        model=frames[0]["model"].cat.set_categories([]),
        failure=_last_failure(frames, asked & has_failed),
    )


def _latency(elapsed: Floats, has_called: Bools, *, in_turn: bool) -> Floats:
    """A member that made no call takes no time. One untimed call leaves its decision untimed."""
    never_timed = has_called.any(axis=1) & ~(has_called & ~np.isnan(elapsed)).any(axis=1)
    if never_timed.any():
        # Timing only the decisions that never reached that member would count just the quick ones.
        return np.full(elapsed.shape[1], np.nan)
    elapsed = np.where(has_called, elapsed, 0)
    return np.where(has_called.any(axis=0), elapsed.sum(axis=0) if in_turn else elapsed.max(axis=0), np.nan)


def _last_failure(frames: list[pd.DataFrame], counts: Bools) -> Any:
    reasons = reduce(pd.Index.union, (frame["failure"].cat.categories for frame in frames))
    codes = np.full(counts.shape[1], -1)
    for frame, is_counted in zip(frames, counts, strict=True):
        own = frame["failure"].cat.set_categories(reasons).cat.codes.to_numpy()
        codes = np.where(is_counted & (own >= 0), own, codes)
    return pd.Categorical.from_codes(codes, reasons)
