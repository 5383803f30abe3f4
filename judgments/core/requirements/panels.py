"""A panel collects several opinions on one question, and votes."""

import math
from collections.abc import Sequence
from typing import Literal

import msgspec

from judgments.core.errors import InputError
from judgments.core.requirements.judgment import Judgment, Status, tally
from judgments.core.thresholds import DECIMALS, Thresholds

Rule = Literal["majority", "consensus", "all-must-pass", "weighted", "median", "conjunctive"]

CASCADE = "cascade"
# What pages and commands offer for joining several backends.
RULE_TITLES = {
    CASCADE: "Cascade: ask the next one only when unsure",
    "majority": "Majority: most votes win",
    "consensus": "Consensus: abstain unless all votes agree",
    "all-must-pass": "All must pass: one vote against blocks",
    "weighted": "Weighted: the mean probability decides",
    "median": "Median: the middle probability decides",
}
MAX_SEATS = 8


class Panel(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    rule: Rule
    # One a seat, for the weighted rule; equal if empty.
    weights: tuple[float, ...] = ()
    # The score at which the weighted, median and conjunctive rules pass.
    threshold: float = 0.5
    tie: Literal["FAIL", "PASS", "ABSTAIN"] = "FAIL"
    on_error: Literal["propagate", "fail", "abstain"] = "propagate"
    on_not_applicable: Literal["refuse", "exclude", "fail"] = "refuse"

    def check(self, seats: int) -> None:
        if not seats:
            raise InputError("A panel needs at least one member.")
        if self.weights and len(self.weights) != seats:
            raise InputError(f"There are {len(self.weights)} weights for {seats} members. Give one each.")
        if not all(0 < weight < math.inf for weight in self.weights):
            raise InputError("Each weight must be a positive number.")
        if not 0 <= self.threshold <= 1:
            raise InputError(f"A panel's threshold lies between 0 and 1, and {self.threshold} does not.")


def midpoint(cuts: Thresholds) -> float:
    """A panel's threshold, given its members' cuts: members who all say no can then never add up to a yes."""
    return 0.5 if cuts.low is None or cuts.high is None else round((cuts.low + cuts.high) / 2, DECIMALS)


# These say that the machinery broke, so no policy may turn them into a FAIL.
FRAMEWORK_ERRORS = {
    "returned_result_rejected",
    "not_applicable_refused",
    "aggregation_failed",
    "stage_failed",
    "no_tier_decided",
    "policy_failed",
    "protocol_unbound",
}


def vote(panel: Panel, opinions: Sequence[Judgment]) -> Judgment:
    """The panel's judgment. The opinions themselves are never altered."""
    panel.check(len(opinions))
    if len(opinions) == 1:
        return opinions[0]
    statuses = [opinion.status for opinion in opinions]
    reasoning = f"By the {panel.rule} rule, from {tally(statuses)}."
    if Status.NOT_APPLICABLE in statuses and panel.on_not_applicable == "refuse":
        return Judgment.error("not_applicable_refused", reasoning)
    if set(statuses) == {Status.NOT_APPLICABLE} and panel.on_not_applicable == "exclude":
        return Judgment(Status.NOT_APPLICABLE, reasoning)
    is_broken = any(opinion.reason_code in FRAMEWORK_ERRORS for opinion in opinions)
    status = Status.ERROR if is_broken and panel.on_error == "fail" else _count(panel, opinions)
    return Judgment(status, reasoning, "errors_propagated" if status == Status.ERROR else None)


def _count(panel: Panel, opinions: Sequence[Judgment]) -> Status:
    # Imported here, so that only those who convene a panel load NumPy.
    import numpy as np

    from judgments.core.requirements.voting import ABSTAINED, ERRED, count_votes

    passing, failing = 1, 0
    codes = {Status.PASS: passing, Status.FAIL: failing, Status.ABSTAIN: ABSTAINED, Status.ERROR: ERRED}
    inapplicable = failing if panel.on_not_applicable == "fail" else ABSTAINED
    ballots = np.array([[codes.get(opinion.status, inapplicable)] for opinion in opinions])
    scores = np.array([[opinion.probability] for opinion in opinions], dtype=float)
    [result] = count_votes(panel, ballots, scores, passing, failing)
    return next(status for status, code in codes.items() if code == result)
