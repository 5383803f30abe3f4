"""Carrying a correction of a saved backend into a run that stopped, without mixing two models' answers."""

from benchmarks.runs.models import RunBackend, RunRecord
from judgments.backends.resolve import as_saved_now, key_for
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.connect import check_can_answer
from judgments.core.backends.function import PYTHON, as_named_now
from judgments.core.cases import as_text
from judgments.core.decisions import Status
from judgments.core.errors import InputError, Problem


def correct(backend: RunBackend) -> None:
    """Take the backend as it is now. Raises `InputError` if it cannot go on in this run."""
    spec = as_it_is_now(backend.spec)
    if spec != backend.spec and not spec.is_same_model(backend.spec):
        if _has_answers(backend):
            cause = f"“{backend.name}” has changed since it gave the answers that this run holds."
            raise InputError(Problem(cause, "One run cannot mix two models, so start a new one."))
        check_can_answer(spec, backend.definition.area)
    key_for(spec)
    RunBackend.objects.filter(pk=backend.pk).update(description=as_text(spec))


def as_it_is_now(spec: BackendSpec) -> BackendSpec:
    return as_named_now(spec) if spec.protocol == PYTHON else as_saved_now(spec)


def _has_answers(backend: RunBackend) -> bool:
    is_answered = RunRecord.objects.filter(backend=backend).exclude(status=Status.SKIPPED).exists()
    return is_answered or backend.batch_set.exclude(held_replies="{}").exists()
