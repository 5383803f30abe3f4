"""From a name to a backend, and from a backend to its key."""

import sys

from msgspec.structs import replace

from judgments.backends.models import SavedBackend
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.function import PYTHON
from judgments.core.backends.keys import key_in_environment
from judgments.core.backends.specs import BUILT_IN, parse_options, parse_spec, split_name, split_options
from judgments.core.errors import InputError, Problem


def resolve_spec(text: str) -> BackendSpec:
    """A saved backend's name or a SPEC. For the command only: a SPEC can name any address or function."""
    named, options = split_options(text)
    name, rest = split_name(named)
    if rest.isprintable() and (saved := SavedBackend.objects.filter(name=rest).first()):
        given = parse_options(saved.protocol, options) if options else {}
        return as_saved_now(replace(saved.spec, name=name or saved.name, command_options=given))
    if rest.startswith(f"{PYTHON}:") and "" not in sys.path:
        # The working folder, which `python -m` would search and an installed command does not.
        sys.path.insert(0, "")
    return parse_spec(text)


def as_saved_now(spec: BackendSpec) -> BackendSpec:
    """With whatever was changed on the saved backend since. Raises `InputError` if that is gone."""
    if spec.saved_id is None:
        return spec
    if (saved := SavedBackend.objects.filter(pk=spec.saved_id).first()) is None:
        raise InputError(Problem(f"The saved backend “{spec.name}” has been deleted.", "Choose another."))
    given = spec.command_options
    return replace(saved.spec, name=spec.name, options=saved.options | given, command_options=given)


def offered_specs() -> list[BackendSpec]:
    """What pages and the API may pick from."""
    return [*BUILT_IN.values(), *(saved.spec for saved in SavedBackend.objects.all())]


def offered_spec(name: str) -> BackendSpec:
    offered = {spec.name: spec for spec in offered_specs()}
    if name not in offered:
        remedy = f"Choose from {', '.join(offered)}, or ask an admin to save it."
        raise InputError(Problem("No backend has that name.", remedy, field="backend"))
    return offered[name]


def key_for(spec: BackendSpec) -> str | None:
    """The key to send, if one was given. Raises `InputError` if it is missing or is for another address."""
    if spec.saved_id is None:
        return key_in_environment(spec)
    saved = SavedBackend.objects.filter(pk=spec.saved_id).first()
    if saved is None or saved.url != spec.url:
        change = "has been deleted" if saved is None else "has another address now"
        raise InputError(Problem(f"The saved backend “{spec.name}” {change}.", "Start a new run."))
    if not saved.encrypted_key:
        return key_in_environment(saved.spec)
    from judgments.backends.encryption import decrypt

    if (key := decrypt(saved.encrypted_key, saved.url)) is None:
        cause = f"The key of “{spec.name}” cannot be read, because the site's secret key has changed."
        remedy = "Give every process the same EVALSITE_SECRET_KEY, or have an admin paste it again."
        raise InputError(Problem(cause, remedy))
    return key
