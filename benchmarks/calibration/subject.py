"""What a threshold is being chosen for: one backend's answers to one question, on one split."""

from collections.abc import Hashable
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from benchmarks.calibration.corrections import relabelled, without_credit
from benchmarks.calibration.sample import UsableCases, usable_cases
from benchmarks.datasets.splitting import is_training
from benchmarks.results.actions import ALLOWED, actions_of
from benchmarks.results.frames import Frames, Results, decision_numbers, remembered, where
from benchmarks.results.held_out import skipped_by, splits_of
from benchmarks.results.outcomes import Outcome, judge, labelled
from benchmarks.results.reading import Readout, judged, read
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.backends.base import BackendSpec
from judgments.core.errors import InputError
from judgments.core.items import Kind
from judgments.core.questions import answers_to
from judgments.core.rule import ALLOW, DENY, Rule
from judgments.core.statistics.arrays import Integers
from judgments.core.thresholds import Thresholds
from judgments.definitions.models import DefinitionVersion
from judgments.policies.evidence import Splits


@dataclass(frozen=True)
class Subject:
    # Its selection names one kind and the choosing split, and has no thresholds of its own.
    readout: Readout
    backend: str
    splits: Splits
    # For an estimate of what a fix would gain: cases that are taken to be labelled as the backend answered.
    assumed_right: frozenset[int] = frozenset()

    @classmethod
    def of(cls, run: Run, backend: str, wanted: Selection) -> Self:
        kinds = wanted.kinds_in(run)
        if len(kinds) > 1:
            names = ", ".join(kind.name for kind in kinds)
            raise InputError(f"A threshold belongs to one question. Name one of: {names}.")
        splits = splits_of(run, wanted.split)
        selection = Selection(wanted.scenario, splits.choosing, kinds[0].name, fallback=kinds[0].fallback)
        subject = cls(read(run, selection), backend, splits)
        subject._check()
        return subject

    @property
    def run(self) -> Run:
        return self.readout.run

    @property
    def frames(self) -> Frames:
        return self.readout.frames

    @property
    def selection(self) -> Selection:
        return self.readout.selection

    @property
    def cache_key(self) -> Hashable:
        return self.selection, self.backend, self.splits, self.assumed_right

    @property
    def spec(self) -> BackendSpec:
        return self.frames.results(self.backend).spec

    @cached_property
    def definition(self) -> DefinitionVersion:
        """The version that the backend was asked by, to which its threshold belongs."""
        return self.run.definition_of(self.backend)

    @property
    def kind(self) -> Kind:
        return self.readout.kinds[0]

    @property
    def is_guard(self) -> bool:
        return self.kind.allow is not None and self.has_band

    @property
    def has_classes(self) -> bool:
        """Whether single classes can be limited. Those of a yes/no question have the band for that."""
        return self.kind.allow is None and not self.has_band

    @cached_property
    def class_names(self) -> list[str]:
        """The question's options, and whatever else occurs as a label or a pick in any split."""
        items = self.frames.results(self.backend).items
        own = items[items["kind"] == self.kind.name]
        question = self.definition.definition.questions.get(self.kind.name)
        options = answers_to(question) if question else []
        return sorted({*options, *own["gold"].dropna().unique(), *own["answer"].dropna().unique()})

    @property
    def unit(self) -> str:
        """What the evidence is counted in."""
        return "group" if self.usable.sample.has_groups else "different case"

    @property
    def corrected_cases(self) -> int:
        """Those of the choosing and the held-out split that are judged by their earlier label."""
        splits = self.usable.sample.splits[without_credit(self.frames, self.backend)[1]]
        return sum(not self.splits.choosing or each in astuple(self.splits) for each in splits)

    @property
    def other_kinds(self) -> list[Kind]:
        """The questions that the application acts on too. A policy leaves them at the definition's own cuts."""
        area = self.run.definition.area
        together = [kind for kind in area.kinds if kind.allow] if self.kind.allow else area.headline
        tuned = self.rule(Thresholds()).tuned
        others = [kind for kind in together if kind.name not in tuned]
        return others if len(others) < len(together) else []

    @cached_property
    def items(self) -> pd.DataFrame:
        """The question's own labelled items. Read their scores, which no threshold moves."""
        return labelled(self.usable.rows_of(self.readout.items(self.backend)))

    @cached_property
    def has_band(self) -> bool:
        return bool(self.items["probability"].notna().any())

    @cached_property
    def has_minimum(self) -> bool:
        return bool((self.items["probability"].isna() & self.items["score"].notna()).any())

    @property
    def usable(self) -> UsableCases:
        return usable_cases(self.frames, self.splits, self.definition)

    @property
    def is_stand_in(self) -> bool:
        return self.run.is_example or self.spec.is_synthetic

    @property
    def missing(self) -> str | None:
        """Why nothing is held out, if nothing is."""
        if self.splits.held_out:
            return None
        if skipped := skipped_by(self.run):
            return (
                f"This run left out the “{skipped}” split. A policy is certified only from a run that has it."
            )
        splits = self.frames.splits
        if len(splits) > 1 and not self.splits.choosing:
            return "No split is named like “calibration” or “test”, so all were used and nothing is held out."
        has = f"only the “{self.splits.choosing or splits[0]}” split" if splits else "no splits"
        beside = " beside its training cases" if len(splits) > 1 else ""
        return f"This run has {has}{beside}, so nothing is held out: a threshold chosen here is not confirmed."

    @property
    def can_certify_a_policy(self) -> bool:
        """One scenario says nothing of all traffic, and the confirmation must not be skipped."""
        return not self.selection.scenario and not skipped_by(self.run)

    def fitted(self, given: Thresholds) -> Thresholds:
        """Just the parts that these items are read by."""
        if (self.has_band and given.high is None) or (self.has_minimum and given.minimum is None):
            raise InputError(f"This question needs {'a band or ' if self.has_band else ''}a threshold.")
        low, high = (given.low, given.high) if self.has_band else (None, None)
        by_class = given.by_class if self.has_classes else ()
        return Thresholds(low, high, given.minimum if self.has_minimum else None, by_class)

    def at(self, thresholds: Thresholds, split: str | None = None) -> Selection:
        return replace(self.selection, thresholds=thresholds, split=split or self.selection.split)

    @remembered(keep=4)
    def results(self, split: str | None = None) -> Results:
        """With the labels that a certificate may rest on."""
        readout = self.readout.at(split=split or self.selection.split)
        strict, corrected = without_credit(self.frames, self.backend)
        results = strict.within(readout.selection) if corrected else readout.results(self.backend)
        if not self.assumed_right:
            return results
        items = results.items.reset_index(drop=True)
        assumed = items[items["case"].isin(self.assumed_right) & (items["kind"] == self.kind.name)]
        leanings = judge(assumed, self.rule(Thresholds()))["leaning"].dropna()
        return replace(results, items=relabelled(items, dict(zip(leanings.index, leanings, strict=True))))

    def rule(self, thresholds: Thresholds) -> Rule:
        """What a client acts by under the policy, whatever thresholds the run was started with."""
        return self.run.definition.area.rule(thresholds, self.kind.name, self.kind.fallback)

    @remembered(keep=6)
    def decisions(self, thresholds: Thresholds, split: str | None = None) -> pd.DataFrame:
        """What the application does: a guard's actions, each over all its questions, or else the items."""
        return self.decided_by(self.rule(thresholds), split)

    def decided_by(self, rule: Rule, split: str | None = None) -> pd.DataFrame:
        results = self.results(split)
        if self.kind.allow is None:
            return self.usable.rows_of(judged(results, [self.kind], rule))
        return self.usable.rows_of(_as_items(actions_of(results, rule)))

    def other_decisions(self, split: str | None = None) -> dict[str, pd.DataFrame]:
        """By question, the labelled items that are automated beside these. A guard's are in its actions."""
        kinds, own_cuts = [] if self.kind.allow else self.other_kinds, self.rule(Thresholds())
        items = {kind.name: labelled(judged(self.results(split), [kind], own_cuts)) for kind in kinds}
        return {name: self.usable.rows_of(where(each, each["automated"])) for name, each in items.items()}

    def parts_of(self, decisions: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
        """This question's items, labelled or not, and for each the row of `decisions` that it is part of."""
        items = self.usable.rows_of(self.readout.items(self.backend))
        if self.kind.allow is None or self.kind.is_own_action:
            return items, np.arange(len(items))
        return items, np.searchsorted(decision_numbers(decisions), decision_numbers(items))

    def _check(self) -> None:
        if not self.splits.choosing and (training := list(filter(is_training, self.frames.splits))):
            raise InputError(
                f"The only split here is “{training[0]}”, which a model may have learnt. If none has, "
                f"ask for it: --split {training[0]}, or split={training[0]} in the address."
            )
        if self.splits.held_out and self.run.dataset.has_leaks:
            raise InputError(
                f"In {self.run.dataset} a group or an input lies in two splits, which spoils both. "
                "The dataset's page lists them; upload a corrected file."
            )
        if self.items.empty:
            cause = f"{self.backend} has no labelled item here, so no threshold can be chosen."
            raise InputError(" ".join([cause, *self.usable.remarks]))
        if not self.has_band and not self.has_minimum:
            raise InputError(f"{self.backend} gave no scores, so there is no threshold to choose.")
        self.run.require_finished(self.backend)


def _as_items(actions: pd.DataFrame) -> pd.DataFrame:
    """With the columns by which items are counted."""
    should_allow, is_undecided = actions["gold_allow"].to_numpy(), actions["by_fallback"].to_numpy()
    is_allowed = actions["action"].to_numpy() == ALLOWED
    is_unlabelled = ~should_allow & ~actions["gold_deny"].to_numpy()
    outcomes = {
        Outcome.UNLABELLED: is_unlabelled,
        Outcome.ERROR: is_undecided & actions["has_failed"].to_numpy(),
        Outcome.ABSTAINED: is_undecided,
        Outcome.CORRECT: is_allowed == should_allow,
    }
    return actions.assign(
        gold=pd.Categorical.from_codes(np.where(is_unlabelled, -1, should_allow), [DENY, ALLOW]),
        decided=pd.Categorical.from_codes(np.where(is_undecided, -1, is_allowed), [DENY, ALLOW]),
        outcome=np.select(list(outcomes.values()), list(outcomes), Outcome.MISTAKE),
        automated=~is_undecided,
    )
