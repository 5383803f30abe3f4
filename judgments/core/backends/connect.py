"""From the description of a backend to one that can be asked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from judgments.core.areas.base import Area
from judgments.core.backends.base import TRAINED, Backend, BackendSpec
from judgments.core.backends.function import PYTHON, FunctionBackend
from judgments.core.backends.local import LocalBackend, check_comparable
from judgments.core.backends.offline import OfflineBackend
from judgments.core.backends.specs import check_options
from judgments.core.backends.trained import check_trainable
from judgments.core.errors import InputError

# By protocol, which is also the module's name. They are imported on first use: the HTTP client is slow to load.
_HTTP_BACKENDS = {
    "systemone": "SystemOneBackend",
    "chat": "ChatBackend",
    "decisions": "DecisionsBackend",
    "workflow": "WorkflowBackend",
}


def connect(spec: BackendSpec, key: str | None = None, concurrency: int = 8) -> Backend:
    """Nothing is sent or downloaded yet. Call `prepare` before asking, and `close` at the end."""
    if spec.protocol == "offline":
        return OfflineBackend()
    if spec.protocol == "local":
        return LocalBackend()
    if spec.protocol == TRAINED:
        raise InputError("The trained backend answers only in a run, or under the policy of such a run.")
    if spec.protocol == PYTHON:
        return FunctionBackend(spec, concurrency)
    if spec.protocol not in _HTTP_BACKENDS:
        raise InputError(f"“{spec.name}” cannot be asked: it has no model behind it. Choose another backend.")
    module = import_module(f"{__package__}.{spec.protocol}")
    backend: Backend = getattr(module, _HTTP_BACKENDS[spec.protocol])(spec, key, concurrency)
    return backend


@asynccontextmanager
async def opened(spec: BackendSpec, key: str | None) -> AsyncIterator[Backend]:
    """A backend that is ready for one request at a time, and is closed afterwards."""
    backend = connect(spec, key, concurrency=1)
    try:
        await backend.prepare(lambda activity: None)
        yield backend
    finally:
        await backend.close()


def check_can_answer(spec: BackendSpec, area: Area) -> None:
    """Raises `InputError` before launch if the backend could answer none of the area's cases."""
    check_options(spec.protocol, spec.options)
    if spec.protocol == "local":
        check_comparable(area.definition.questions)
    if spec.protocol == TRAINED:
        check_trainable(area)
