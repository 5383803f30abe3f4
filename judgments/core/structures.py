"""Making a typed structure from an object that has most of its fields already."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar, get_type_hints

import msgspec

Structure = TypeVar("Structure")

_fields_of: Callable[[type], Iterable[str]] = cache(get_type_hints)


def filled_from(source: object, kind: type[Structure], /, **given: Any) -> Structure:
    """A field that is not given is the source's attribute of that name. Each value's type is checked."""
    fields = {name: given[name] if name in given else getattr(source, name) for name in _fields_of(kind)}
    return msgspec.convert(fields, kind)
