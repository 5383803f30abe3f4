"""The site: settings, URLs, the Celery app and the command. In Python, `evalsite.compare` makes a run."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalsite.in_python import IncompleteRunError as IncompleteRunError
    from evalsite.in_python import compare as compare
    from judgments.core.errors import InputError as InputError


def __getattr__(name: str) -> Any:
    """Loaded on first use, because the client shares this package and installs without Django."""
    if name not in ("compare", "IncompleteRunError", "InputError"):
        raise AttributeError(f"module 'evalsite' has no attribute {name!r}")
    try:
        return getattr(import_module("evalsite.in_python"), name)
    except ModuleNotFoundError as error:
        raise ImportError(f"evalsite.{name} needs the whole of Evalsite, and not the client alone.") from error
