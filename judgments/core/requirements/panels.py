"""A panel is several backends that vote on one question. These are its settings."""

import math
from typing import Literal

import msgspec

from judgments.core.errors import InputError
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
    """Halfway between the members' cuts, so that the mean of answers that are all no is never a yes."""
    return 0.5 if cuts.low is None or cuts.high is None else round((cuts.low + cuts.high) / 2, DECIMALS)
