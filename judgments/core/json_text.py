"""Writing JSON from text that was cut inside an emoji."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def as_json(value: Any, enc_hook: Callable[[Any], Any] | None = None) -> bytes:
    """Half a character, which UTF-8 cannot hold, becomes U+FFFD. NaN and infinity become null."""
    try:
        return msgspec.json.encode(value, enc_hook=enc_hook)
    except UnicodeEncodeError:
        plain = msgspec.to_builtins(value, enc_hook=enc_hook)
        return msgspec.json.encode(_mended(plain))


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return _HALF_A_CHARACTER.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_mended(key): _mended(part) for key, part in value.items()}
    return list(map(_mended, value)) if isinstance(value, list | tuple) else value
