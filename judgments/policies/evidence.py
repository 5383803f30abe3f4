"""What a policy keeps of the calibration that it came from. A part that an old policy lacks is None."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from judgments.core.figures import ItemFigures, Rate
from judgments.core.limits import Limits

# What the held-out split says of a setting and its limits.
Confirmation = Literal["met", "missed", "too_close_to_call"]


@dataclass(frozen=True)
class Splits:
    # Empty for all cases; then nothing is held out.
    choosing: str
    held_out: str | None


class Effects(ItemFigures):
    """What a setting does. A guard's figures count its actions, each with all of its questions."""

    # The fates of all that is labelled, which add up to one.
    shares: dict[str, Rate]


class Worst(msgspec.Struct):
    """The class or scenario that is most surely handled badly, with the share of it that is."""

    name: str
    error: Rate


class Grounds(msgspec.Struct, kw_only=True):
    """What a calibration and a policy both say about their evidence."""

    run: str | None = None
    backend: str | None = None
    scenario: str | None = None
    targets: Limits | None = None
    # This backend's share of the chance of a wrong certificate, and how many backends share it.
    delta: float | None = None
    scored_backends: int | None = None
    groups: int | None = None
    # False where the dataset names no groups, so that only copies of an input count as one.
    has_groups: bool = True
    # Cases whose label was changed in the backend's favour after a run, and which count by the earlier one.
    corrected: int = 0
    unlabelled: int | None = None
    # Sentences on the cases that are no part of the evidence.
    left_out: list[str] = []
    splits: Splits | None = None
    # Why nothing is held out, if nothing is.
    missing: str | None = None
    observed: Effects | None = None
    worst_class: Worst | None = None
    worst_scenario: Worst | None = None
    held_out: Effects | None = None
    confirmation: Confirmation | None = None
    # True if the setting was certified, and then missed its limits on the held-out split.
    withdrawn: bool = False
    attempts: int | None = None
    held_out_looks: int | None = None


class DrawnByScore(msgspec.Struct):
    """Labels that were asked for where the threshold would fall. No rate can be read from them."""

    cases: int
    automated: int
    labels: int
    cannot_tell: int
    # Of the automated cases, those that the test had seen when it passed.
    draws: int
    mistakes: int

    @property
    def coverage(self) -> float:
        return self.automated / self.cases


class Evidence(Grounds, kw_only=True):
    dataset: str | None = None
    dataset_sha256: str | None = None
    promise: str | None = None
    score_histogram: list[int] = []
    drawn_by_score: DrawnByScore | None = None
