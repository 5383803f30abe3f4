"""A chosen threshold becomes a policy, which carries a copy of its evidence."""

import msgspec
import numpy as np

from benchmarks.calibration.calibrate import calibrate, confirmed
from benchmarks.calibration.certifying import certify
from benchmarks.calibration.effects import effects
from benchmarks.calibration.subject import Subject
from benchmarks.results import held_out
from benchmarks.results.figures import tally
from benchmarks.results.models import Look
from judgments.core.errors import InputError
from judgments.core.limits import Limits
from judgments.core.statistics.calibration import HISTOGRAM_BINS
from judgments.core.statistics.redraws import score_bins
from judgments.core.thresholds import Thresholds
from judgments.policies.models import PolicyVersion

# The parts of a calibration that a policy keeps as they are.
COPIED = ("run", "backend", "scenario", "targets", "delta", "groups", "splits", "missing", "attempts")


def save_policy(
    subject: Subject, targets: Limits, thresholds: Thresholds | None, *, name: str, created_by: str
) -> PolicyVersion:
    """Without thresholds, the certified ones are saved. Any others are saved as having no guarantee."""
    if subject.backend not in {part.name for part in subject.run.backends.all()}:
        raise InputError(f"{subject.backend} is derived from other backends, and a policy is for one model.")
    certified, calibration = certify(subject, targets).thresholds, calibrate(subject, targets)
    if (thresholds := thresholds or certified) is None:
        raise InputError(f"{calibration['finding']} Give thresholds to save a policy without a guarantee.")
    thresholds = subject.fitted(thresholds)
    scores = subject.items()["probability" if subject.has_band else "score"].dropna().to_numpy()
    evidence = {
        **{key: calibration[key] for key in COPIED},
        "dataset": str(subject.run.dataset),
        "dataset_sha256": subject.run.dataset.sha256,
        "promise": str(targets),
        "observed": effects(subject, thresholds),
        "held_out": confirmed(subject, thresholds),
        "held_out_looks": held_out.count(subject.run, Look.At.HELD_OUT),
        "score_histogram": np.bincount(score_bins(scores, HISTOGRAM_BINS), minlength=HISTOGRAM_BINS).tolist(),
    }
    return PolicyVersion.store(
        name,
        definition=subject.run.definition,
        kind=subject.kind.name,
        served_model=_served_model(subject),
        **msgspec.structs.asdict(thresholds),
        fallback=subject.kind.fallback,
        # A certificate for one scenario says nothing about the traffic that a policy will meet.
        is_certified=thresholds == certified and not subject.selection.scenario,
        is_stand_in=subject.is_stand_in,
        evidence=msgspec.to_builtins(evidence),
        created_by=created_by,
    )


def _served_model(subject: Subject) -> str:
    models = list(tally(subject.frames.by_backend[subject.backend].calls["model"]))
    if len(models) > 1:
        raise InputError(
            f"A policy is for one model, and this run was served by {', '.join(models[:5])}. Run again."
        )
    return models[0] if models else ""
