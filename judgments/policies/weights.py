"""A policy's trained model, as a backend."""

from judgments.core.backends.base import Backend
from judgments.core.backends.trained import TrainedBackend
from judgments.policies.models import PolicyVersion, PolicyWeights


def trained_backend(policy: PolicyVersion) -> Backend:
    """For a policy that `is_trained`. Call `prepare` before asking, and `close` at the end."""
    return TrainedBackend.of(bytes(PolicyWeights.objects.get(policy=policy).content))
