"""One backend's answers as the cases that a walk draws from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.calibration.certifying import ANY_ANSWER
from benchmarks.calibration.corrections import without_credit
from benchmarks.calibration.sample import Sample, sample_of
from benchmarks.calibration.saving import served_model_of
from benchmarks.datasets.splitting import is_training
from benchmarks.labelling.models import provenance_of
from benchmarks.labelling.provenance import Origin
from benchmarks.results.frames import Frames, remembered, where
from benchmarks.results.outcomes import NONE, codes, judge
from benchmarks.run_labelling.eligibility import finished_part
from benchmarks.run_labelling.models import Goal
from judgments.core.errors import InputError, Problem
from judgments.core.figures_as_text import counted, percent
from judgments.core.statistics.arrays import Integers
from judgments.core.statistics.walk import NO_MATCH, UNKNOWN, Cases, Walk
from judgments.core.thresholds import DECIMALS
from judgments.definitions.models import DefinitionVersion


@dataclass(frozen=True, eq=False)
class Pool:
    definition: DefinitionVersion
    served_model: str
    # An input goes by the position of its first case.
    cases: Cases
    code_of: dict[str | None, int]
    # By position, what the dataset's own labels say. Nobody is asked for those again.
    known_labels: Integers
    # The answers as they were judged, for the scores and picks.
    items: pd.DataFrame
    sample: Sample
    left_out: list[str]


@remembered(keep=4)
def walk_of(frames: Frames, goal: Goal, delta: float, seed: int) -> Walk:
    pool = pool_of(frames, goal.backend)
    _check_not_too_easy(pool, goal)
    return Walk(pool.cases, goal.max_error, delta, seed)


@remembered(keep=2)
def pool_of(frames: Frames, backend: str) -> Pool:
    definition = finished_part(frames.run, backend).definition
    results, sample = without_credit(frames, backend)[0], sample_of(frames, definition)
    items = judge(where(results.items, results.items["repeat"] == 0), definition.area.rule(ANY_ANSWER))
    items, left_out = _usable(items, sample)
    scores = items["score"].to_numpy().round(DECIMALS)
    if np.isnan(scores).all():
        raise InputError(" ".join([f"{backend} gave no scores here, so there is no threshold.", *left_out]))
    if (items["automated"] & np.isnan(scores)).any():
        raise InputError(f"Some of {backend}'s answers have no score, so no threshold can hold them back.")
    positions = items["case"].to_numpy()
    _, firsts, copies = np.unique(sample.fingerprints[positions], return_index=True, return_inverse=True)
    cases = Cases(
        scores=np.where(items["automated"], scores, np.nan),
        picks=codes(items, "decided"),
        inputs=positions[firsts[copies]],
        groups=sample.draws[positions],
    )
    code_of: dict[str | None, int] = {label: code for code, label in enumerate(items["gold"].cat.categories)}
    known = _known_labels(frames, items, cases.inputs)
    return Pool(definition, served_model_of(results), cases, code_of, known, items, sample, left_out)


def with_labels(labels: Integers, inputs: Integers, given: Integers) -> Integers:
    """An input with two different labels matches no pick, so a later label can only count against it."""
    merged = labels.copy()
    merged[inputs] = np.where(labels[inputs] == UNKNOWN, given, labels[inputs])
    merged[inputs[merged[inputs] != given]] = NO_MATCH
    return merged


def _usable(items: pd.DataFrame, sample: Sample) -> tuple[pd.DataFrame, list[str]]:
    training = [name for name in sample.splits.categories if is_training(name)]
    reasons = {
        "whose input is quoted in the definition": sample.is_quoted,
        "whose input is in the training split": sample.splits.isin(training) | sample.also_in(training),
    }
    remarks = []
    for reason, by_position in reasons.items():
        if (applies := by_position[items["case"].to_numpy()]).any():
            remarks.append(f"It leaves out {counted(int(applies.sum()), 'case')} {reason}.")
            items = items[~applies]
    return items, remarks


def _known_labels(frames: Frames, items: pd.DataFrame, inputs: Integers) -> Integers:
    dataset, gold, provenance = frames.run.dataset, codes(items, "gold"), provenance_of(frames.run.dataset)
    # Whoever picked a case by hand may have had the model's answer in view, so it is asked again.
    not_blind = [mark.position for mark in provenance.marks if mark.is_added and mark.origin == Origin.BY_HAND]
    passed_over = items["case"].isin(provenance.passed_over).to_numpy()
    counts = passed_over | ((gold != NONE) & ~items["case"].isin(not_blind).to_numpy())
    unknown = np.full(dataset.case_count, UNKNOWN, dtype=np.int16)
    return with_labels(unknown, inputs[counts], np.where(passed_over, NO_MATCH, gold)[counts])


def _check_not_too_easy(pool: Pool, goal: Goal) -> None:
    """A backend that nearly always says the same could meet the limit and miss every case that matters."""
    counts = pool.items["decided"].value_counts()
    others = 1 - counts.iloc[0] / max(counts.sum(), 1)
    if (
        round(others, DECIMALS) <= goal.max_error
        and counts.index[0] not in pool.definition.area.kinds[0].hand_off
    ):
        cause = (
            f"{goal.backend} answers “{counts.index[0]}” on all but {percent(others)} of these cases, "
            "so it could meet this limit and still get every other case wrong."
        )
        remedy = "Set a limit well under that share, or label a random sample and limit the rare class."
        raise InputError(Problem(cause, remedy, field="max_error"))
