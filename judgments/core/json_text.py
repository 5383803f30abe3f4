"""What msgspec leaves to us: half characters, keys that are written twice, and depth."""

import json
import re
from collections.abc import Callable
from typing import Any

import msgspec

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class RepeatedKeyError(ValueError):
    """Its message is the key."""


def as_json(value: Any, enc_hook: Callable[[Any], Any] | None = None) -> bytes:
    """Half a character, which UTF-8 cannot hold, becomes U+FFFD. NaN and infinity become null."""
    try:
        return msgspec.json.encode(value, enc_hook=enc_hook)
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(value, enc_hook=enc_hook), ensure_ascii=False)
        return msgspec.json.encode(json.loads(_HALF_A_CHARACTER.sub("\ufffd", text)))


def with_unique_keys(text: str) -> Any:
    """By the standard library's reader, because only it can show that a key was written twice."""
    return json.loads(text, object_pairs_hook=_without_repeats)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise RepeatedKeyError(key)
        found[key] = value
    return found


def is_deeper_than(levels: int, value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(levels):
        children = (child for each in level for child in (each.values() if type(each) is dict else each))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return False
    return True
