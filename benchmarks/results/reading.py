"""Reading a run: its answers are loaded, its panels derived, the rule applied and the look counted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.results import held_out
from benchmarks.results.actions import MARKS, actions_of, marked, marks_on
from benchmarks.results.frames import Frames, Results, arrays_of, part_of, remembered, where
from benchmarks.results.loading import frames_of
from benchmarks.results.models import Look
from benchmarks.results.outcomes import judge
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.errors import InputError
from judgments.core.items import Kind
from judgments.core.rule import ESCALATE, Rule
from judgments.core.thresholds import Thresholds


@dataclass(frozen=True)
class Readout:
    """The selected part of a run, under the selection's thresholds and fallback. `read` makes one."""

    frames: Frames
    selection: Selection

    @property
    def run(self) -> Run:
        return self.frames.run

    @property
    def cache_key(self) -> Selection:
        return self.selection

    @property
    def kinds(self) -> list[Kind]:
        return self.selection.kinds_in(self.run)

    @property
    def split_of_curves(self) -> str:
        """A curve shows every threshold at once, so it is of the calibration split unless one is named."""
        return self.selection.split or held_out.splits_of(self.run).choosing

    def at(self, **changes: Any) -> "Readout":
        """The same run with parts of the selection changed."""
        selection = replace(self.selection, **changes)
        note_look(self.run, selection)
        return Readout(self.frames, selection)

    def of_kind(self, name: str) -> "Readout":
        return Readout(self.frames, replace(self.selection, kind=name))

    def for_curves(self) -> "Readout":
        curves = self.at(split=self.split_of_curves)
        if _includes_held_out(self.run, curves.selection):
            held_out.note(self.run, Look.At.HELD_OUT, "curves")
        return curves

    def rule(self, backend: str) -> Rule:
        """What a client with this policy would act by."""
        return rule_for(self.run, self.frames.results(backend), self.selection)

    @remembered(keep=12)
    def results(self, backend: str) -> Results:
        """As stored, with no threshold applied."""
        return self.frames.results(backend).within(self.selection)

    @remembered(keep=12)
    def items(self, backend: str) -> pd.DataFrame:
        """The items of the selected kinds, with the columns that `judge` and `marked` add."""
        return judged(self.results(backend), self.kinds, self.rule(backend), self.actions(backend))

    def items_by_kind(self, backend: str) -> dict[str, dict[str, Any]]:
        """What `item_figures` reads of each kind's items, with the thresholds applied to all kinds at once."""
        results, kinds = self.results(backend), self.run.definition.area.kinds
        if len(self.kinds) == len(kinds):
            rule, items, actions = self.rule(backend), self.items(backend), self.actions(backend)
        else:
            rule = replace(self.rule(backend), tuned=[kind.name for kind in kinds])
            items, actions = judge(results.items, rule), actions_of(results, rule)
        columns = arrays_of(items, ["case", "repeat", "group", "outcome", "automated"])
        rows, none = items.groupby("kind", observed=True).indices, np.arange(0)
        parts = ((kind, part_of(columns, rows.get(kind.name, none))) for kind in kinds)
        marks = arrays_of(actions, MARKS)
        return {
            kind.name: part | marks_on(part, np.full(len(part["case"]), kind.allow is not None), marks, rule)
            for kind, part in parts
        }

    def actions(self, backend: str) -> pd.DataFrame:
        """See `actions_of`. Every guard question takes part, whichever kind is selected."""
        # Without thresholds the selected kind changes no action, so all kinds share one cached result.
        has_thresholds = self.selection.thresholds_in(self.run) != Thresholds()
        return _actions(self if has_thresholds else self.of_kind(""), backend)

    def thresholds_in_force(self) -> Thresholds:
        """The selection's, else the run's, else the definition's own; just the parts that move something."""
        own = Thresholds()
        for kind in self.kinds:
            own = own.over(kind.thresholds)
        cuts = self.selection.thresholds_in(self.run).over(own)
        band = cuts if any(kind.has_band for kind in self.kinds) else Thresholds()
        has_minimum = not all(kind.is_yes_no for kind in self.kinds) or self.frames.has_stated_answers
        return Thresholds(band.low, band.high, cuts.minimum if has_minimum else None, cuts.by_class)


def read(run: Run, selection: Selection | None = None) -> Readout:
    readout = Readout(frames_of(run), selection or Selection())
    for thresholds in {readout.selection.thresholds, *readout.frames.panel_thresholds}:
        note_look(run, replace(readout.selection, thresholds=thresholds))
    return readout


def note_look(run: Run, selection: Selection) -> None:
    """Reading held-out cases at thresholds of the reader's choosing is a look at them."""
    if selection.thresholds != Thresholds() and _includes_held_out(run, selection):
        held_out.note(run, Look.At.HELD_OUT, selection.thresholds)


def check_selection(run: Run, selection: Selection) -> None:
    """Refuse a filter or a threshold that would be passed over in silence, or select nothing."""
    selection.thresholds.require_use(has_band=run.definition.area.has_band)
    selection.kinds_in(run)
    # An unfinished run may not have reached a scenario or a split yet.
    if run.is_complete and (selection.scenario or selection.split):
        frames = frames_of(run)
        _require_known(run, "scenario", selection.scenario, frames.scenarios)
        _require_known(run, "split", selection.split, frames.splits)


def rule_for(run: Run, results: Results, selection: Selection) -> Rule:
    # The baseline has no fallback, so what it skips is neither approved nor blocked.
    fallback = ESCALATE if results.spec.is_baseline else selection.fallback
    rule = run.definition.area.rule(selection.thresholds_in(run), selection.kind, fallback)
    # Today's workflow has no scores, and a panel's members have been through thresholds of their own.
    return replace(rule, needs_score=False) if results.spec.is_baseline or results.spec.is_derived else rule


def judged(
    results: Results, kinds: list[Kind], rule: Rule, actions: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The items of these kinds under the rule's thresholds, marked with what became of their actions."""
    names = [kind.name for kind in kinds]
    items = judge(where(results.items, results.items["kind"].isin(names)), replace(rule, tuned=names))
    return marked(items, actions_of(results, rule) if actions is None else actions, rule)


@remembered(keep=12)
def _actions(readout: Readout, backend: str) -> pd.DataFrame:
    return actions_of(readout.results(backend), readout.rule(backend))


def _includes_held_out(run: Run, selection: Selection) -> bool:
    name = held_out.splits_of(run).held_out
    return name is not None and selection.split in ("", name)


def _require_known(run: Run, what: str, value: str, known: list[str]) -> None:
    if value and value not in known:
        raise InputError(f"{run} has no {what} “{value}”. It has: {', '.join(known[:20]) or 'none'}.")
