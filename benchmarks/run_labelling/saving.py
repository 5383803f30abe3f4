"""The certified threshold becomes a policy."""

import msgspec
import numpy as np

from benchmarks.calibration.saving import score_histogram
from benchmarks.results import held_out
from benchmarks.results.models import Look
from benchmarks.run_labelling.session import Session
from benchmarks.run_labelling.status import described
from judgments.core.errors import InputError
from judgments.core.limits import Limits
from judgments.core.thresholds import band_of_least_score
from judgments.policies.evidence import DrawnByScore, Evidence
from judgments.policies.models import PolicyVersion

NOTHING_HELD_OUT = (
    "Nothing is held out: each label was drawn after the thresholds were fixed. "
    "Reviews in SHADOW test the policy on new traffic."
)


def save_policy(session: Session, *, name: str, created_by: str) -> PolicyVersion:
    run, pool, given = session.run, session.pool, session.given()
    standing = session.walk.standing(session.coded(given))
    session.note_shown(given)
    status, limits = described(session, standing, given), Limits(session.labelling.max_error)
    if not standing.passed:
        raise InputError(f"{status.finding} {status.advice}")
    trial, [kind] = standing.passed[-1], pool.definition.area.kinds
    has_probability = pool.items["probability"].notna()
    low, high = band_of_least_score(trial.step.threshold) if has_probability.any() else (None, None)
    has_minimum = (pool.items["score"].notna() & ~has_probability).any()
    evidence = Evidence(
        run=str(run.pk),
        backend=status.backend,
        targets=limits,
        delta=status.delta,
        groups=len(np.unique(pool.sample.groups[pool.cases.inputs[trial.step.draws[: trial.draws]]])),
        has_groups=pool.sample.has_groups,
        left_out=pool.left_out,
        missing=NOTHING_HELD_OUT,
        attempts=held_out.count(run, Look.At.CERTIFICATE),
        dataset=str(run.dataset),
        dataset_sha256=run.dataset.sha256,
        promise=str(limits),
        score_histogram=score_histogram(pool.items["probability" if has_probability.any() else "score"]),
        drawn_by_score=DrawnByScore(
            status.cases, status.automated, status.labels, status.cannot_tell, trial.draws, trial.mistakes
        ),
    )
    return PolicyVersion.store(
        name,
        pool.sample.fingerprints.tolist(),
        definition=pool.definition,
        kind=kind.name,
        served_model=pool.served_model,
        low=low,
        high=high,
        minimum=trial.step.threshold if has_minimum else None,
        fallback=kind.fallback,
        is_certified=True,
        is_stand_in=run.is_example or run.backends.get(name=status.backend).spec.is_synthetic,
        evidence=msgspec.to_builtins(evidence),
        created_by=created_by,
    )
