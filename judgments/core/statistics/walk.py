"""Certifying a threshold from few labels, where every case's score is known beforehand.

The method is BARGAIN's (arXiv 2509.02896). Thresholds are tested from the strictest outwards, and the walk
ends at the first that fails, so they need not share delta. All cases have one random order. A threshold's
sample is its own cases in that order, which reuses what was drawn for the stricter ones. The test is a bet
against the limit, and so holds however often one looks.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, islice
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from judgments.core.statistics.arrays import Bools, Floats, Integers
from judgments.core.statistics.cuts import short_cut
from judgments.core.statistics.floors import DELTA
from judgments.core.statistics.groups import cases_worth
from judgments.core.statistics.targets import clearly_misses

# Beside the codes of the options: a label that nobody has given yet, and one that agrees with no pick.
UNKNOWN, NO_MATCH = -2, -1

# The shares of all cases that the thresholds aim at.
SHARES = np.arange(4, 41) / 40
# Each bet takes the true error to be this part of the limit. The second is for thresholds that come close.
BETS = np.array([0.35, 0.7])
STAKES = np.array([0.9, 0.1])
# To survive a mistake or two, the first threshold holds this many times the cases that it needs at best.
ROOM = 1.5
# Giving up costs only coverage, but it is tried after every label, so it must be sure.
GIVING_UP_DELTA = 0.002
# One more step is not worth so many labels.
MANY_LABELS = 1000

Outlook = Literal["more_labels", "unlikely", "too_many_mistakes", "too_few_cases", "complete"]


def delta_of_try(number: int) -> float:
    """The first backend and limit get nine tenths of delta. All later ones together get the rest."""
    return round(DELTA * (0.9 if number == 1 else 0.1 / (number * (number - 1))), 12)


def clean_draws_needed(max_error: float, delta: float) -> int:
    """Within a few draws, the fewest that pass a threshold."""
    gain = math.log1p(-BETS[0] * max_error) - math.log1p(-max_error)
    return math.ceil(-math.log(delta * STAKES[0]) / gain)


@dataclass(frozen=True, eq=False)
class Cases:
    """Each array has an entry for each case."""

    # NaN where no threshold would automate it.
    scores: Floats
    picks: Integers
    # Where its label is kept. Copies of an input share a place.
    inputs: Integers
    # Cases that were sampled together. Copies of an input were sampled apart.
    groups: Integers


@dataclass(frozen=True, eq=False)
class Step:
    """One threshold."""

    threshold: float
    size: int
    cases: Cases
    order: Integers
    max_error: float

    @cached_property
    def draws(self) -> Integers:
        return self.order[self.cases.scores[self.order] >= self.threshold].astype(np.int32)

    @cached_property
    def is_new_input(self) -> Bools:
        is_new = np.zeros(self.size, dtype=bool)
        is_new[np.unique(self.cases.inputs[self.draws], return_index=True)[1]] = True
        return is_new

    @cached_property
    def worth(self) -> float:
        """How many unrelated cases all of its own are worth."""
        return cases_worth(self.cases.groups[self.draws], self.size, self.max_error)

    def design_effect(self, draws: ArrayLike) -> Floats:
        """How many draws are worth one, as evidence about new groups. It is 1 where there are no groups."""
        return np.asarray(1 + np.multiply(draws, max(1 / self.worth - 1 / self.size, 0)))


@dataclass(frozen=True)
class Trial:
    """A step's test, up to the draw that passed it, or else to the first without a label."""

    step: Step
    has_passed: bool
    draws: int
    mistakes: int
    # The right ones that were the first of their input.
    credited: int
    # For each bet, the logarithm of what its stake has become.
    wealth: Floats


@dataclass(frozen=True)
class Standing:
    passed: list[Trial]
    # None once every step has passed.
    current: Trial | None
    outlook: Outlook
    # The fewest new labels that could pass the current step.
    more_labels: int | None = None

    @property
    def is_over(self) -> bool:
        return self.outlook not in ("more_labels", "unlikely")


class Walk:
    """`labels` always holds a code for each input."""

    def __init__(self, cases: Cases, max_error: float, delta: float, seed: int) -> None:
        self.cases, self.max_error, self.delta = cases, max_error, delta
        self.fewest_draws = clean_draws_needed(max_error, delta)
        self.steps = self._steps(np.random.default_rng(seed).permutation(len(cases.scores)))

    def standing(self, labels: Integers) -> Standing:
        passed: list[Trial] = []
        for step in self.steps:
            trial = self.trial(step, labels)
            if not trial.has_passed:
                return Standing(passed, trial, *self._outlook(trial, labels))
            passed.append(trial)
        return Standing(passed, None, "complete" if passed else "too_few_cases")

    def wanted(self, labels: Integers, standing: Standing) -> Iterator[int]:
        """The inputs to label, the most needed first. It looks ahead as if each of them will be right."""
        seen = set[int]()
        for step in islice(() if standing.is_over else self.steps, len(standing.passed), None):
            at_best = self.trial(step, labels, is_hopeful=True)
            if not at_best.has_passed:
                return
            for each in self._unlabelled(at_best, labels).tolist():
                if each not in seen:
                    seen.add(each)
                    yield each

    def trial(self, step: Step, labels: Integers, *, is_hopeful: bool = False) -> Trial:
        window = 2 * self.fewest_draws
        while True:
            draws = step.draws[:window]
            given = labels[self.cases.inputs[draws]]
            is_unknown = given == UNKNOWN
            is_wrong = (given != self.cases.picks[draws]) & ~is_unknown
            # Nothing counts beyond a gap, so passing over a hard case gains nothing.
            known = len(draws) if is_hopeful or not is_unknown.any() else int(is_unknown.argmax())
            trial = self._bet(step, is_wrong[:known])
            if trial.has_passed or known < window:
                return trial
            window *= 4

    def _bet(self, step: Step, is_wrong: Bools) -> Trial:
        if not len(is_wrong):
            return Trial(step, False, 0, 0, 0, np.log(STAKES))
        # A copy of an input is no new evidence for the threshold, but its mistake is one more mistake.
        is_credited = ~is_wrong & step.is_new_input[: len(is_wrong)]
        mistakes = np.cumsum(is_wrong)
        # Were the limit broken in this file, the cases not yet drawn would err at least this often. Were it
        # broken in traffic, each would err at the limit. A bet against the lower of the two is fair in both.
        left = (self.max_error * step.size - (mistakes - is_wrong)) / (step.size - np.arange(len(is_wrong)))
        limit = np.clip(left, 0, self.max_error)[:, None]
        gains = np.where(is_credited[:, None], np.log1p(-BETS * limit) - np.log1p(-limit), 0)
        wealth = np.log(STAKES) + np.cumsum(gains, axis=0) + mistakes[:, None] * np.log(BETS)
        is_enough = self._is_enough(step, wealth, np.arange(len(is_wrong)) + 1)
        last = int(is_enough.argmax()) if is_enough.any() else len(is_wrong) - 1
        credited = int(is_credited[: last + 1].sum())
        return Trial(step, bool(is_enough[last]), last + 1, int(mistakes[last]), credited, wealth[last])

    def _is_enough(self, step: Step, wealth: Floats, draws: ArrayLike) -> Bools:
        bar = -math.log(self.delta) * step.design_effect(draws)
        return np.asarray(np.logaddexp.reduce(wealth, axis=-1) >= bar)

    def _outlook(self, trial: Trial, labels: Integers) -> tuple[Outlook, int | None]:
        if clearly_misses(trial.draws, np.asarray(trial.mistakes), self.max_error, GIVING_UP_DELTA):
            return "too_many_mistakes", None
        at_best = self.trial(trial.step, labels, is_hopeful=True)
        if not at_best.has_passed:
            return "too_few_cases", None
        more = len(np.unique(self._unlabelled(at_best, labels)))
        return "unlikely" if self._is_unlikely(trial) else "more_labels", more

    def _is_unlikely(self, trial: Trial) -> bool:
        """Whether it would take too many labels, should mistakes go on coming as they have."""
        if trial.draws < self.fewest_draws:
            return False
        gain = np.log1p(-BETS * self.max_error) - math.log1p(-self.max_error)
        pace = (trial.credited * gain + trial.mistakes * np.log(BETS)) / trial.draws
        ahead = max(MANY_LABELS, 2 * self.fewest_draws)
        return not self._is_enough(trial.step, trial.wealth + ahead * pace, trial.draws + ahead)

    def _unlabelled(self, trial: Trial, labels: Integers) -> Integers:
        inputs = self.cases.inputs[trial.step.draws[: trial.draws]]
        return np.asarray(inputs[labels[inputs] == UNKNOWN])

    def _steps(self, order: Integers) -> list[Step]:
        """They follow from the scores alone. There are none if the unrelated cases are too few."""
        scores = self.cases.scores
        ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(~np.isnan(scores))]
        firsts = np.sort(np.unique(self.cases.inputs[ranked], return_index=True)[1])
        if len(firsts) < self.fewest_draws:
            return []
        smallest = firsts[min(math.ceil(ROOM * self.fewest_draws), len(firsts)) - 1] + 1
        ranks = np.clip(np.round(SHARES * len(scores)).astype(int), smallest, len(ranked))
        falling, steps = scores[ranked], []
        for size in np.unique(np.searchsorted(-falling, -falling[ranks - 1], side="right")).tolist():
            # The cut hugs the lowest score that was tested, since nothing is known of those below.
            lowest = float(falling[size - 1])
            below = max(float(falling[size]) if size < len(falling) else -1, lowest - 0.001)
            steps.append(Step(short_cut(lowest, below, lowest), size, self.cases, order, self.max_error))
        roomy = list(dropwhile(lambda step: step.worth < ROOM * self.fewest_draws, steps))
        return roomy or [step for step in steps[-1:] if step.worth >= self.fewest_draws]
