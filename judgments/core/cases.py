"""A case, and labels as people spell them."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import msgspec

YES, NO = "yes", "no"

_ZERO_WIDTH = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")
_SPELLINGS = {
    **dict.fromkeys(["yes", "y", "true", "1", "1.0"], True),
    **dict.fromkeys(["no", "n", "false", "0", "0.0"], False),
}


class Case(msgspec.Struct, omit_defaults=True):
    """Only `input` is ever handed to the code that calls a backend."""

    input: Any
    id: str = ""
    expected: Any = None
    scenario: str | None = None
    split: str | None = None
    group: str | None = None
    baseline: Any = None
    reason: str | None = None
    # Gold for the whole task, which only a workflow backend can be scored on.
    task: Any = None

    def group_key(self) -> int:
        """Related cases share this number. Without a group, copies of one input are related."""
        if self.group is not None:
            return digest(["group", self.group])
        return digest(["id", self.id]) if self.input is None else fingerprint(self.input)


def fingerprint(input: Any) -> int:
    """The same for inputs that differ only in case and spacing. See also `Area.fingerprint`."""
    return digest(_squeezed_throughout(input))


def squeezed(text: str) -> str:
    """Without case, and without spacing of any width."""
    joined = "".join(folded(text).split())
    return joined if joined.isascii() else _ZERO_WIDTH.sub("", joined)


def texts_in(value: Any) -> Iterator[str]:
    """Every string in a JSON value, however deep."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts_in(part)


def _squeezed_throughout(value: Any) -> Any:
    if isinstance(value, str):
        return squeezed(value)
    if isinstance(value, dict):
        return {name: _squeezed_throughout(part) for name, part in value.items()}
    return [_squeezed_throughout(part) for part in value] if isinstance(value, list) else value


def digest(value: Any) -> int:
    """A stable 64-bit hash of a JSON value."""
    encoded = msgspec.json.encode(value, order="sorted")
    return int.from_bytes(hashlib.blake2b(encoded, digest_size=8).digest(), signed=True)


def as_text(value: Any) -> str:
    """Text as it is, anything else as JSON: `false` and `0` are real values."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def folded(label: str) -> str:
    """The same whatever the case, and however Unicode composes an accent or widens a letter."""
    return unicodedata.normalize("NFKC", label).strip().casefold()


def as_boolean(label: Any) -> bool | None:
    """What a yes/no label means, or None if it is not one."""
    return _SPELLINGS.get(folded(as_text(label)))
