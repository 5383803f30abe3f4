"""An allow/deny band on p = P(allow is right), with a target for each kind of mistake.

A band allows at p >= high, denies at p < low and abstains between. A p of NaN is a case with no answer.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from judgments.core.errors import InputError
from judgments.core.limits import check_shares
from judgments.core.statistics.arrays import Bools, Floats, Groups
from judgments.core.statistics.cuts import middle_cut, short_cut
from judgments.core.statistics.groups import equal_group_weights, group_codes
from judgments.core.statistics.risk_coverage import thin
from judgments.core.statistics.targets import (
    DELTA,
    Advice,
    advise,
    cases_needed,
    clean_labels_needed,
    clearly_misses,
    p_values,
)
from judgments.core.thresholds import Fallback

Obstacle = Literal["too_few_labels", "fallback_mistakes", "confident_mistakes", "no_single_cut"]

ADVICE_CUTS = 2000


@dataclass(frozen=True)
class SideCertificate:
    """One side taken alone: its loosest certified `cut`, or the `obstacle` to having one.

    `cases` and `groups` count the gold class that it can get wrong; certifying takes `floor` groups.
    """

    target: float
    delta: float
    cases: int
    groups: int
    floor: int
    cut: float | None = None
    obstacle: Obstacle | None = None


@dataclass(frozen=True)
class BandCertificate:
    """`band` is (low, high), given only when every target is met; `threshold` when its two cuts are one."""

    certified: bool
    fallback: Fallback
    delta: float
    groups: int
    false_approvals: SideCertificate | None
    false_blocks: SideCertificate | None
    band: tuple[float, float] | None = None
    threshold: float | None = None
    obstacle: Obstacle | None = None
    advice: Advice | None = None


class _Side:
    """The cases of one gold class, ranked so that the first is the first to become a mistake."""

    def __init__(
        self, p: Floats, groups: Groups, *, allows: bool, fallback: Fallback, target: float, delta: float
    ) -> None:
        self.allows, self.target, self.delta = allows, target, delta
        self.sign = -1 if allows else 1
        fallback_errs = fallback == ("allow" if allows else "deny")
        keys = np.where(np.isnan(p), -np.inf if fallback_errs else np.inf, self.sign * p)
        order = np.argsort(keys)
        codes = group_codes(groups, len(p))
        self.keys = keys[order]
        self.groups = int(codes.max(initial=-1)) + 1
        self.floor = clean_labels_needed(target, delta)
        self.running_mistakes = np.r_[0, np.cumsum(equal_group_weights(codes)[order])].round(9)
        # The p of the first case that this side cannot afford to get wrong.
        unaffordable = bisect_left(self.running_mistakes, True, lo=1, key=self._fails)
        self.limit = self.sign * float(self.keys[unaffordable - 1]) if len(p) else np.nan

    def _fails(self, mistakes: float) -> bool:
        return bool(p_values(self.groups, mistakes, self.target) > self.delta)

    def mistakes_at(self, cuts: Floats) -> Floats:
        wrong = np.searchsorted(self.keys, self.sign * cuts, side="right" if self.allows else "left")
        return np.asarray(self.running_mistakes[wrong])

    def obstacle(self) -> Obstacle | None:
        if self._fails(0):
            return "too_few_labels"
        if self.sign * self.limit == -np.inf:
            return "fallback_mistakes"
        return "confident_mistakes" if self.allows and self.limit >= 1 else None

    def certificate(self, seen: Floats) -> SideCertificate:
        certificate = SideCertificate(self.target, self.delta, len(self.keys), self.groups, self.floor)
        if obstacle := self.obstacle():
            return replace(certificate, obstacle=obstacle)
        return replace(certificate, cut=self._cut(seen))

    def _cut(self, seen: Floats) -> float:
        """A short decimal on the safe side of the limit, with no p that was seen between the two."""
        if np.isinf(self.limit):
            return 0.0 if self.allows else 1.0
        if self.allows:
            return short_cut(self.limit, self.limit, seen[seen > self.limit].min(initial=1))
        return short_cut(self.limit, seen[seen < self.limit].max(initial=-1), self.limit)


def certify_band(
    p: Floats,
    gold_allow: Bools,
    groups: Groups = None,
    *,
    max_false_approvals: float | None = None,
    max_false_blocks: float | None = None,
    fallback: Fallback = "escalate",
    delta: float = DELTA,
) -> BandCertificate:
    """The chance of returning a band that misses either target, fallback included, is at most `delta`."""
    check_shares(max_false_approvals=max_false_approvals, max_false_blocks=max_false_blocks, delta=delta)
    if max_false_approvals is None and max_false_blocks is None:
        raise InputError("No target was given. State the false approvals or the false blocks you can accept.")
    side_delta = delta / 2 if max_false_approvals and max_false_blocks else delta

    def side(target: float, *, allows: bool) -> _Side:
        cases = gold_allow != allows
        related = None if groups is None else groups[cases]
        return _Side(p[cases], related, allows=allows, fallback=fallback, target=target, delta=side_delta)

    allow = side(max_false_approvals, allows=True) if max_false_approvals else None
    deny = side(max_false_blocks, allows=False) if max_false_blocks else None
    seen = p[~np.isnan(p)]
    result = BandCertificate(
        certified=False,
        fallback=fallback,
        delta=delta,
        groups=int(group_codes(groups, len(p)).max(initial=-1)) + 1,
        false_approvals=allow.certificate(seen) if allow else None,
        false_blocks=deny.certificate(seen) if deny else None,
    )
    sides = [each for each in (allow, deny) if each]
    obstacle = next(filter(None, (each.obstacle() for each in sides)), None)
    band = None if obstacle else _band(result, sides)
    if band:
        return replace(result, certified=True, band=band, threshold=band[0] if band[0] == band[1] else None)
    one_cut = len(sides) == 2 and fallback != "escalate"
    advice = _one_cut_advice(sides, result.groups, seen) if one_cut else _separate_advice(sides, result.groups)
    return replace(result, obstacle=obstacle or "no_single_cut", advice=advice)


def _band(result: BandCertificate, sides: list[_Side]) -> tuple[float, float] | None:
    cuts = [side.cut for side in (result.false_approvals, result.false_blocks) if side and side.cut is not None]
    if len(cuts) == 1:
        return cuts[0], cuts[0]
    allow, deny = sides
    if allow.limit < deny.limit:
        # Every cut in the overlap keeps both promises, because each rate only moves one way.
        cut = middle_cut(max(allow.limit, 0), min(deny.limit, 1))
        return cut, cut
    high, low = cuts
    # Any other fallback would turn the abstentions into mistakes that neither side has counted.
    return (low, high) if result.fallback == "escalate" else None


def _separate_advice(sides: list[_Side], groups: int) -> Advice:
    """Each side may use its strictest cut, where the floor is enough unless mistakes remain even there."""
    totals, hopeless = [], []
    for side in sides:
        if side.obstacle():
            mistakes = side.mistakes_at(np.array([1.0 if side.allows else 0.0]))
            needed = _groups_needed(side, mistakes) if mistakes.any() else np.array([side.floor])
            totals.append(_in_all_classes(needed, side, groups))
            hopeless.append(clearly_misses(side.groups, mistakes, side.target, side.delta))
    return advise(groups, np.max(totals, axis=0), np.asarray(np.any(hopeless, axis=0)))


def _one_cut_advice(sides: list[_Side], groups: int, seen: Floats) -> Advice:
    """The cut that both sides would pass soonest."""
    candidates = np.unique(np.r_[0, seen, 1])
    cuts = candidates[thin(np.arange(len(candidates), dtype=float), ADVICE_CUTS)]
    totals, hopeless = [], []
    for side in sides:
        mistakes = side.mistakes_at(cuts)
        totals.append(_in_all_classes(_groups_needed(side, mistakes), side, groups))
        hopeless.append(clearly_misses(side.groups, mistakes, side.target, side.delta))
    return advise(groups, np.max(totals, axis=0), np.asarray(np.any(hopeless, axis=0)))


def _groups_needed(side: _Side, mistakes: Floats) -> Floats:
    return np.asarray(np.maximum(cases_needed(side.groups, mistakes, side.target, side.delta), side.floor))


def _in_all_classes(needed: Floats, side: _Side, groups: int) -> Floats:
    """New groups are expected to hold this side's gold class as often as the present ones do."""
    return needed * groups / side.groups if side.groups else np.full(len(needed), np.inf)
