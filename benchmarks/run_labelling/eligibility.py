"""Which runs and backends labels can be drawn for."""

from benchmarks.runs.models import Run, RunBackend
from judgments.core.backends.base import TRAINED
from judgments.core.errors import InputError, Problem


def check_run(run: Run) -> None:
    if not run.dataset.summary.unlabelled:
        raise InputError(Problem("Every case has a label.", "Choose a threshold on the Threshold tab."))
    if not run.can_be_labelled:
        cause = "Labels are drawn by score only for one question of your own, about cases with inputs."
        raise InputError(Problem(cause, "Label a random sample from the dataset’s page instead."))


def offered_backends(run: Run) -> list[str]:
    parts = run.backends.all()
    return [each.name for each in parts if not each.spec.is_baseline and each.spec.protocol != TRAINED]


def finished_part(run: Run, backend: str) -> RunBackend:
    part = run.backends.filter(name=backend).first() if backend.isprintable() else None
    if part and part.spec.protocol == TRAINED:
        cause = f"{backend} scores the cases that it learnt from with other models than a policy would carry."
        raise InputError(Problem(cause, "Certify it on the Threshold tab.", field="backend"))
    if part is None or part.spec.is_baseline:
        remedy = f"This run has: {', '.join(offered_backends(run)) or 'none'}."
        raise InputError(Problem(f"“{backend[:80]}” is no model with scores.", remedy, field="backend"))
    run.require_finished(backend)
    return part
