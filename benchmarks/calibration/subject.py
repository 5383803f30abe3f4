"""What a threshold is being chosen for: one backend's answers to one kind of item, on one split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from benchmarks.results.frames import Frames
from benchmarks.results.held_out import Splits, splits_of
from benchmarks.results.loading import frames_of
from benchmarks.results.outcomes import labelled
from benchmarks.results.reading import read
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.errors import InputError
from judgments.core.items import Kind
from judgments.core.thresholds import Thresholds


@dataclass(frozen=True)
class Subject:
    frames: Frames
    backend: str
    # Names one kind and the choosing split, and has no thresholds of its own.
    selection: Selection
    splits: Splits

    @classmethod
    def of(cls, run: Run, backend: str, wanted: Selection) -> Self:
        frames, kinds = frames_of(run), wanted.kinds_in(run)
        if len(kinds) > 1:
            names = ", ".join(kind.name for kind in kinds)
            raise InputError(f"A threshold belongs to one question. Name one of: {names}.")
        splits = splits_of(run, wanted.split)
        selection = Selection(wanted.scenario, splits.choosing, kinds[0].name, fallback=kinds[0].fallback)
        subject = cls(frames, backend, selection, splits)
        subject._check()
        return subject

    @property
    def run(self) -> Run:
        return self.frames.run

    @property
    def kind(self) -> Kind:
        return self.selection.kinds_in(self.run)[0]

    @property
    def is_guard(self) -> bool:
        return self.kind.allow is not None and self.has_band

    @cached_property
    def has_band(self) -> bool:
        return bool(self.items()["probability"].notna().any())

    @cached_property
    def has_minimum(self) -> bool:
        return bool((self.items()["probability"].isna() & self.items()["score"].notna()).any())

    @property
    def is_stand_in(self) -> bool:
        return self.run.is_example or self.frames.by_backend[self.backend].spec.is_synthetic

    @property
    def missing(self) -> str | None:
        """Why nothing is held out, if nothing is."""
        splits = self.frames.splits
        if self.splits.held_out:
            return None
        if len(splits) > 1:
            return "No split is named like “calibration” or “test”, so all were used and nothing is held out."
        has = f"only the “{splits[0]}” split" if splits else "no splits"
        return f"This run has {has}, so nothing is held out: a threshold chosen here is not confirmed."

    def fitted(self, given: Thresholds) -> Thresholds:
        """Just the parts that these items are read by."""
        if (self.has_band and given.high is None) or (self.has_minimum and given.minimum is None):
            raise InputError(f"This question needs {'a band or ' if self.has_band else ''}a threshold.")
        low, high = (given.low, given.high) if self.has_band else (None, None)
        return Thresholds(low, high, given.minimum if self.has_minimum else None)

    def at(self, thresholds: Thresholds | None = None, split: str | None = None) -> Selection:
        return replace(
            self.selection, thresholds=thresholds or Thresholds(), split=split or self.selection.split
        )

    def items(self, thresholds: Thresholds | None = None, split: str | None = None) -> pd.DataFrame:
        """The labelled items, judged."""
        return labelled(read(self.run, self.at(thresholds, split)).items(self.backend))

    def _check(self) -> None:
        if self.items().empty:
            raise InputError(f"{self.backend} has no labelled item here, so no threshold can be chosen.")
        if not self.has_band and not self.has_minimum:
            raise InputError(f"{self.backend} gave no scores, so there is no threshold to choose.")
        # The cases that finish first are no fair sample.
        if any(part.name == self.backend and part.done < part.total for part in self.run.backends.all()):
            raise InputError(
                f"{self.backend} has not finished {str(self.run).lower()}. Let it finish, or resume it."
            )
        if self.splits.held_out and self.run.dataset.has_leaks:
            raise InputError(
                f"In {self.run.dataset} a group or an input lies in two splits, which spoils both. "
                "The dataset's page lists them; upload a corrected file."
            )
