"""A chosen threshold becomes a policy, which carries a copy of its evidence."""

import msgspec
import numpy as np
import pandas as pd

from benchmarks.calibration.calibrate import calibrate, grounds_for, note_attempt
from benchmarks.calibration.certifying import certify, with_class_limits
from benchmarks.calibration.subject import Subject
from benchmarks.results.frames import Results
from benchmarks.runs.training.connecting import shipped_weights
from judgments.core.errors import InputError
from judgments.core.limits import Limits
from judgments.core.statistics.calibration import HISTOGRAM_BINS
from judgments.core.statistics.redraws import score_bins
from judgments.core.thresholds import Thresholds
from judgments.policies.evidence import Evidence
from judgments.policies.models import PolicyVersion


def save_policy(
    subject: Subject, limits: Limits, thresholds: Thresholds | None, *, name: str, created_by: str
) -> PolicyVersion:
    """Without thresholds, the certified ones are saved. Saving always confirms on the held-out split."""
    if subject.spec.is_derived:
        raise InputError(f"{subject.backend} is derived from other backends, and a policy is for one model.")
    certified = certify(subject, limits).thresholds
    if thresholds is None and (scenario := subject.selection.scenario):
        raise InputError(
            f"A certificate for the scenario “{scenario}” says nothing of a policy's other traffic. "
            "Leave the scenario out, or give thresholds to save a policy without a guarantee."
        )
    if thresholds is not None:
        thresholds = with_class_limits(subject, limits, thresholds)
    elif (thresholds := certified) is None:
        finding = calibrate(subject, limits).finding
        raise InputError(f"{finding} Give thresholds to save a policy without a guarantee.")
    thresholds = subject.fitted(thresholds)
    served_model = served_model_of(subject.frames.results(subject.backend))
    note_attempt(subject, limits)
    evidence = Evidence(
        **msgspec.structs.asdict(grounds_for(subject, limits, thresholds, confirm=True)),
        dataset=str(subject.run.dataset),
        dataset_sha256=subject.run.dataset.sha256,
        promise=str(limits),
        score_histogram=score_histogram(subject.items["probability" if subject.has_band else "score"]),
    )
    return PolicyVersion.store(
        name,
        subject.usable.sample.fingerprints.tolist(),
        shipped_weights(subject.run.backends.get(name=subject.backend)),
        definition=subject.definition,
        kind=subject.kind.name,
        served_model=served_model,
        **msgspec.structs.asdict(thresholds),
        fallback=subject.kind.fallback,
        is_certified=thresholds == certified and not evidence.withdrawn and subject.can_certify_a_policy,
        is_stand_in=subject.is_stand_in,
        evidence=msgspec.to_builtins(evidence),
        created_by=created_by,
    )


def score_histogram(scores: pd.Series) -> list[int]:
    bins = score_bins(scores.dropna().to_numpy(), HISTOGRAM_BINS)
    return list(map(int, np.bincount(bins, minlength=HISTOGRAM_BINS)))


def served_model_of(results: Results) -> str:
    models: list[str] = sorted(results.calls["model"].dropna().unique())
    if len(models) > 1:
        raise InputError(
            f"A policy is for one model, and this run was served by {', '.join(models[:5])}. Run again."
        )
    return models[0] if models else ""
