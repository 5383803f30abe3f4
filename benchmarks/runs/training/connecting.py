"""What runs and policies need of training. It loads scikit-learn only where a run has a trained backend."""

from benchmarks.runs.models import RunBackend
from judgments.core.backends.base import TRAINED, Backend


def backend_in_run(part: RunBackend) -> Backend | None:
    """None for a backend that is connected as it is anywhere else. It uses the database."""
    is_beside_trained = part.spec.protocol == "local" and any(
        each.spec.protocol == TRAINED for each in part.run.backends.all()
    )
    if part.spec.protocol != TRAINED and not is_beside_trained:
        return None
    from benchmarks.runs.training.in_run import LocalInRun, TrainedInRun

    return LocalInRun(part) if is_beside_trained else TrainedInRun(part)


def shipped_weights(part: RunBackend) -> bytes | None:
    """What a policy carries, if the backend is a trained one."""
    if part.spec.protocol != TRAINED:
        return None
    from benchmarks.runs.training.fitting import mean_of
    from benchmarks.runs.training.in_run import folds_of

    return mean_of(folds_of(part)).encode()
