"""A threshold for a choice some of whose classes are left to people, or held to limits of their own.

The classes may have been chosen after a look at these very labels. So each test pays for every choice that
could have been made, or else takes no credit for the choice.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from judgments.core.limits import SMALLEST_LIMIT, ClassLimit
from judgments.core.statistics.arrays import Bools, Floats, Integers
from judgments.core.statistics.bands import Side, certify_band
from judgments.core.statistics.certification import ScoreCertificate, certify_threshold
from judgments.core.statistics.targets import Advice
from judgments.core.thresholds import ByClass

# The shares of delta: the two ways of testing the overall limit, and all limits on single classes.
WITHOUT_CREDIT, WITH_CREDIT, OWN_LIMITS = 0.5, 0.25, 0.25


@dataclass(frozen=True, eq=False)
class Picks:
    """A row for each labelled case."""

    names: list[str]
    # Places in `names`.
    picked: Integers
    gold: Integers
    # NaN where no threshold would automate the case.
    scores: Floats
    groups: Integers
    draws: Integers

    @property
    def is_wrong(self) -> Bools:
        return np.asarray(self.picked != self.gold)

    @property
    def class_count(self) -> int:
        return len(np.union1d(self.picked[~np.isnan(self.scores)], self.gold))

    def code(self, name: str) -> int:
        return self.names.index(name) if name in self.names else len(self.names)

    def certify(self, among: Bools, max_error: float, delta: float) -> ScoreCertificate:
        rows = among & ~np.isnan(self.scores)
        sample = (self.scores[rows], ~self.is_wrong[rows], self.groups[rows], self.draws[rows])
        return certify_threshold(*sample, max_error=max_error, delta=delta)


@dataclass(frozen=True)
class ClassCertificate:
    overall: ScoreCertificate
    # A class whose own limit cannot be shown is never automated.
    by_class: ByClass = ()
    # The class whose limit on missed cases stood in the way, if one did.
    missed_class: str | None = None


def certify_by_class(
    picks: Picks, classes: tuple[ClassLimit, ...], *, max_error: float, delta: float
) -> ClassCertificate:
    """The chance of a setting that misses any limit is at most `delta`, however the classes were chosen."""
    everything = np.ones(len(picks.gold), dtype=bool)
    if not classes:
        return ClassCertificate(picks.certify(everything, max_error, delta))
    # Any class could have been given either kind of limit.
    own_delta = delta * OWN_LIMITS / (2 * picks.class_count)
    by_class = tuple(
        (each.name, _least_score(picks, each, own_delta))
        for each in classes
        if each.never_automate or each.max_error
    )
    overall = _overall(picks, by_class, everything, max_error, delta)
    for each in classes:
        if each.max_missed and overall.threshold is not None:
            limited = _within_missed(picks, each.name, each.max_missed, own_delta)
            if limited.threshold is not None and limited.threshold > overall.threshold:
                # What is left above the higher threshold must still show the overall limit.
                left = _overall(picks, by_class, picks.scores >= limited.threshold, max_error, delta)
                overall = replace(overall, threshold=left.threshold, advice=left.advice)
            if limited.threshold is None:
                return ClassCertificate(limited, by_class, each.name)
            if overall.threshold is None:
                return ClassCertificate(replace(overall, advice=Advice("out_of_reach")), by_class, each.name)
    return ClassCertificate(overall, by_class)


def _least_score(picks: Picks, limit: ClassLimit, delta: float) -> float | None:
    if limit.never_automate or limit.max_error is None:
        return None
    return picks.certify(picks.picked == picks.code(limit.name), limit.max_error, delta).threshold


def _overall(picks: Picks, by_class: ByClass, among: Bools, max_error: float, delta: float) -> ScoreCertificate:
    """The lower threshold of two tests."""
    is_named, is_held_back = np.zeros((2, len(among)), dtype=bool)
    for name, least in by_class:
        is_its = picks.picked == picks.code(name)
        is_named |= is_its
        is_held_back |= is_its if least is None else is_its & (picks.scores < least)
    # Mistakes that are held back still count here, so choosing the unlucky classes gains nothing.
    found = picks.certify(among & (~is_held_back | picks.is_wrong), max_error, delta * WITHOUT_CREDIT)
    if named := len(np.unique(picks.picked[is_named & ~np.isnan(picks.scores)])):
        # The other classes alone. The shares of all sets of classes add up to less than one.
        share = 1 / (named * (named + 1) * math.comb(picks.class_count, named))
        if (rest_delta := delta * WITH_CREDIT * share) >= SMALLEST_LIMIT:
            rest = picks.certify(among & ~is_named, max_error, rest_delta)
            if rest.threshold is not None and (found.threshold is None or rest.threshold < found.threshold):
                return rest
    is_automated = among & ~is_held_back & (picks.scores >= (found.threshold or 0))
    return found if is_automated.any() else replace(found, threshold=None, advice=Advice("too_few_to_tell"))


def _within_missed(picks: Picks, name: str, limit: float, delta: float) -> ScoreCertificate:
    """The lowest threshold that lets few enough of the class's cases through as another class."""
    own = picks.gold == picks.code(name)
    lets_through = np.where(picks.is_wrong & ~np.isnan(picks.scores), picks.scores, -np.inf)
    side = Side(False, limit, lets_through[own], picks.groups[own], picks.draws[own])
    seen = picks.scores[~np.isnan(picks.scores)]
    found = certify_band([side], seen, len(np.unique(picks.groups)), may_abstain=True, delta=delta)
    threshold = found.thresholds.high if found.thresholds else None
    return ScoreCertificate(side.group_count, found.floors[0], threshold, found.advice)
