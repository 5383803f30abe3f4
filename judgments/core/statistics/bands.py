"""Cuts on p = P(allow is right) that keep false approvals and false blocks within their limits.

Only the order of the actions matters here. The caller asks the rule which of them no cut can move, and
gives those an infinite p. `Thresholds` says on which side of a cut a p falls.
"""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

import numpy as np

from judgments.core.limits import check_shares
from judgments.core.statistics.arrays import Bools, Floats, Groups
from judgments.core.statistics.cuts import middle_cut, short_cut
from judgments.core.statistics.floors import DELTA, clean_labels_needed
from judgments.core.statistics.groups import cases_worth, count_groups, equal_group_weights, group_codes
from judgments.core.statistics.risk_coverage import thin
from judgments.core.statistics.targets import Advice, advise, cases_needed, clearly_misses, p_values
from judgments.core.thresholds import Thresholds

Obstacle = Literal["too_few_labels", "fixed_mistakes", "confident_mistakes", "no_single_cut"]

ADVICE_CUTS = 2000


@dataclass(frozen=True, eq=False)
class Side:
    """The actions that should be allowed, or those that should be denied, and the limit on their mistakes."""

    should_allow: bool
    limit: float
    p: Floats
    groups: Groups = None
    # The actions that were sampled together; by default those of one group.
    draws: Groups = None

    @property
    def group_count(self) -> int:
        return count_groups(self.groups, len(self.p))


@dataclass(frozen=True)
class BandCertificate:
    """`thresholds` are given only when every limit is met."""

    # For each side, the fewest groups that could ever certify it.
    floors: list[int]
    thresholds: Thresholds | None = None
    obstacle: Obstacle | None = None
    advice: Advice | None = None


class _Ranking:
    """A side's actions in the order in which they become mistakes as its cut loosens."""

    def __init__(self, side: Side, delta: float) -> None:
        self.side, self.delta = side, delta
        self.floor = clean_labels_needed(side.limit, delta)
        self.sign = 1 if side.should_allow else -1
        order = np.argsort(self.sign * side.p)
        self.keys = self.sign * side.p[order]
        size, codes = len(order), group_codes(side.groups, len(order))
        over_cases = cases_worth(codes if side.draws is None else side.draws, size, side.limit)
        # The rate over groups and the rate over cases, each as the number of unrelated actions that it is
        # worth, and the mistakes on that scale when the first 0, 1, 2... actions are wrong.
        self.worth = np.array([[side.group_count], [over_cases]]).round(9)
        over_groups = np.r_[0, np.cumsum(equal_group_weights(codes)[order])]
        self.mistakes = np.array([over_groups, np.linspace(0, over_cases, size + 1)]).round(9)
        too_many = bisect_left(range(size + 1), True, lo=1, key=self._fails)
        # The p of the first action that this side cannot afford to get wrong.
        self.edge = self.sign * float(self.keys[too_many - 1]) if size else np.nan

    def _fails(self, wrong: int) -> bool:
        return bool((p_values(self.worth, self.mistakes[:, [wrong]], self.side.limit) > self.delta).any())

    @property
    def obstacle(self) -> Obstacle | None:
        if self._fails(0):
            return "too_few_labels"
        if self.sign * self.edge == -np.inf:
            return "fixed_mistakes"
        return "confident_mistakes" if not self.side.should_allow and self.edge >= 1 else None

    def loosest_cut(self, seen: Floats) -> float:
        """A short decimal on the safe side of the edge, with no p that was seen between the two."""
        if np.isinf(self.edge):
            return 1.0 if self.side.should_allow else 0.0
        if self.side.should_allow:
            return short_cut(self.edge, seen[seen < self.edge].max(initial=-1), self.edge)
        return short_cut(self.edge, self.edge, seen[seen > self.edge].min(initial=1))

    def outlook(self, cuts: Floats, groups: int, *, may_abstain: bool) -> tuple[Floats, Bools]:
        """For each cut, the groups of both classes that it would take, and whether it clearly misses."""
        if not len(self.keys):
            return np.full(len(cuts), np.inf), np.zeros(len(cuts), dtype=bool)
        # The cuts lie between the values of p, so there is no tie to settle.
        mistakes = self.mistakes[:, np.searchsorted(self.keys, self.sign * cuts)]
        needed = np.maximum(cases_needed(self.worth, mistakes, self.side.limit, self.delta), self.floor)
        if may_abstain and not mistakes.any():
            needed[:] = self.floor
        hopeless = clearly_misses(self.worth, mistakes, self.side.limit, self.delta)
        return (needed * groups / self.worth).max(axis=0), np.asarray(hopeless.any(axis=0))


def certify_band(
    sides: list[Side], seen: Floats, groups: int, *, may_abstain: bool, delta: float = DELTA
) -> BandCertificate:
    """The chance of returning cuts that miss a limit, over groups or over cases, is at most `delta`.

    `seen` holds every p, and `groups` counts the groups of both classes. Without `may_abstain` the two cuts
    must be one, because the fallback would turn abstentions into mistakes that neither side has counted.
    """
    check_shares(delta=delta)
    rankings = [_Ranking(side, delta / len(sides)) for side in sides]
    floors = [ranking.floor for ranking in rankings]
    obstacle = next(filter(None, (ranking.obstacle for ranking in rankings)), None)
    if not obstacle and (thresholds := _thresholds(rankings, seen, may_abstain)):
        return BandCertificate(floors, thresholds)
    advice = _advice(rankings, seen, groups, may_abstain=may_abstain or len(sides) == 1)
    return BandCertificate(floors, None, obstacle or "no_single_cut", advice)


def _thresholds(rankings: list[_Ranking], seen: Floats, may_abstain: bool) -> Thresholds | None:
    if len(rankings) == 1:
        cut = rankings[0].loosest_cut(seen)
        return Thresholds(cut, cut)
    to_deny, to_allow = sorted(rankings, key=lambda ranking: ranking.side.should_allow)
    if to_deny.edge < to_allow.edge:
        # Every cut in the overlap keeps both promises, because each rate only moves one way.
        cut = middle_cut(max(to_deny.edge, 0), min(to_allow.edge, 1))
        return Thresholds(cut, cut)
    return Thresholds(to_allow.loosest_cut(seen), to_deny.loosest_cut(seen)) if may_abstain else None


def _advice(rankings: list[_Ranking], seen: Floats, groups: int, *, may_abstain: bool) -> Advice:
    """With abstentions each side may use its strictest cut. Without, both must pass at the same one."""
    values = np.unique(np.r_[-1, seen, 1])
    cuts = (values[:-1] + values[1:]) / 2
    cuts = cuts[thin(np.arange(len(cuts), dtype=float), ADVICE_CUTS)]
    outlooks = []
    for ranking in rankings:
        strictest = cuts[:1] if ranking.side.should_allow else cuts[-1:]
        outlooks.append(ranking.outlook(strictest if may_abstain else cuts, groups, may_abstain=may_abstain))
    totals, hopeless = zip(*outlooks, strict=True)
    return advise(groups, np.max(totals, axis=0), np.asarray(np.any(hopeless, axis=0)))
