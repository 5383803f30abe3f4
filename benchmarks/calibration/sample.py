"""How far a run's cases are evidence: which belong together, and which the model may have been shown."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd

from benchmarks.datasets.splitting import is_training
from benchmarks.labelling.models import provenance_of
from benchmarks.results.frames import Frames, remembered, where
from benchmarks.results.outcomes import Outcome
from judgments.core.areas import AREAS
from judgments.core.areas.base import Area
from judgments.core.cases import Case, squeezed, texts_in
from judgments.core.errors import InputError
from judgments.core.figures_as_text import counted
from judgments.core.statistics.arrays import Bools, Integers
from judgments.definitions.models import DefinitionVersion
from judgments.policies.evidence import Splits

# A shorter text may stand in a definition by chance.
SHORTEST_QUOTE = 10
# A text that more inputs share is a field's value, such as a plan's name, and not an example.
MOST_INPUTS_A_QUOTE = 5


@dataclass(frozen=True, eq=False)
class Sample:
    """Each array has an entry for each case of the dataset, by position."""

    fingerprints: Integers
    # Copies of an input are in the group of the first, whatever group their rows name.
    groups: Integers
    # Cases that were sampled together: those of a stated group. Copies of an input were sampled apart.
    draws: Integers
    splits: pd.Categorical
    is_quoted: Bools

    @cached_property
    def has_groups(self) -> bool:
        """Whether the dataset itself says that some cases belong together."""
        return len(np.unique(self.draws)) < len(self.draws)

    def also_in(self, splits: list[str]) -> Bools:
        """The cases of other splits whose input lies in one of these too."""
        is_there = np.asarray(self.splits.isin(splits))
        return np.asarray(np.isin(self.fingerprints, self.fingerprints[is_there]) & ~is_there)


@dataclass(frozen=True, eq=False)
class UsableCases:
    sample: Sample
    is_usable: Bools
    # Why the others are left out.
    remarks: list[str]
    # The positions of cases whose label nobody could tell.
    passed_over: list[int]

    def rows_of(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The usable rows of items or actions, with their `group` and `draw`."""
        frame = where(frame, self.is_usable[frame["case"].to_numpy()])
        cases = frame["case"].to_numpy()
        frame = frame.assign(group=self.sample.groups[cases], draw=self.sample.draws[cases])
        return _with_the_worst_assumed(frame, self.passed_over) if self.passed_over else frame


def _with_the_worst_assumed(frame: pd.DataFrame, positions: list[int]) -> pd.DataFrame:
    """Cases that nobody could label are the hard ones, so leaving them out would flatter any backend."""
    is_unknown = frame["case"].isin(positions) & (frame["outcome"] == Outcome.UNLABELLED)
    worst = np.where(frame["automated"], Outcome.MISTAKE, Outcome.ABSTAINED)
    marks = ("gold_allow", "gold_deny", "false_approval", "false_block") if "action" in frame else ()
    return frame.assign(
        outcome=np.where(is_unknown, worst, frame["outcome"]),
        **{name: frame[name] | is_unknown for name in marks},
    )


@remembered(keep=4)
def usable_cases(frames: Frames, splits: Splits, definition: DefinitionVersion) -> UsableCases:
    sample = sample_of(frames, definition)
    in_use = np.asarray(sample.splits.isin([splits.choosing, splits.held_out]) | (not splits.choosing))
    training = [name for name in sample.splits.categories if is_training(name) and name != splits.choosing]
    provenance, positions = provenance_of(frames.run.dataset), np.arange(len(in_use))
    reasons = {
        "that did not come up for labelling at random": np.isin(positions, provenance.outside_sample),
        "whose input is quoted in the definition": sample.is_quoted,
        "whose input is also in the training split": sample.also_in(training),
        f"of “{splits.held_out}” whose input is also in “{splits.choosing}”": sample.also_in([splits.choosing]),
    }
    is_usable, remarks = np.ones(len(in_use), dtype=bool), []
    for reason, applies in reasons.items():
        if count := int((applies & in_use & is_usable).sum()):
            remarks.append(f"It leaves out {counted(count, 'case')} {reason}.")
        is_usable &= ~applies
    if count := int((in_use & is_usable)[provenance.passed_over].sum()):
        remarks.append(f"It assumes a mistake on {counted(count, 'case')} whose label nobody could tell.")
    return UsableCases(sample, is_usable, remarks, provenance.passed_over)


@remembered(keep=2)
def sample_of(frames: Frames, definition: DefinitionVersion) -> Sample:
    run = frames.run
    area, is_blank = definition.area, AREAS[run.dataset.area].is_blank
    shown = msgspec.to_builtins([area.definition.questions, area.definition.prompt])
    wording = "\n".join(map(squeezed, texts_in(shown)))
    fingerprints, groups, draws = np.zeros((3, run.dataset.case_count), dtype=np.int64)
    splits, quoting = [], defaultdict(list)
    for position, case in run.dataset.each_case():
        splits.append(case.split)
        if is_blank(case.input):
            fingerprints[position] = position
        else:
            fingerprints[position] = area.fingerprint(case.input)
            for text in _judged_texts(area, case):
                if len(text) >= SHORTEST_QUOTE and text in wording:
                    quoting[text].append(position)
        groups[position] = draws[position] = position if case.group is None else case.group_key()
    is_quoted = np.zeros(len(groups), dtype=bool)
    for positions in quoting.values():
        is_quoted[positions] |= len(set(fingerprints[positions])) <= MOST_INPUTS_A_QUOTE
    _, firsts, copies = np.unique(fingerprints, return_index=True, return_inverse=True)
    groups, draws = (pd.factorize(keys)[0] for keys in (groups[firsts[copies]], draws))
    return Sample(fingerprints, groups, draws, pd.Categorical(splits), is_quoted)


def _judged_texts(area: Area, case: Case) -> list[str]:
    try:
        return list(map(squeezed, texts_in(area.judged(case.input))))
    except InputError:
        # Only the cases of the run's own split were checked.
        return []
