"""What a text model wrote: its wrappers come off, and what is inside is taken as it stands."""

import json
import re
from typing import Any

from judgments.core.backends.http import InvalidReplyError
from judgments.core.json_text import RepeatedKeyError, with_unique_keys
from judgments.core.thinking import without_thinking

_FENCED = re.compile(r"```(?:[\w-]*[ \t\r]*\n|json\b)?(.*)```", re.DOTALL)


def unwrapped(text: str) -> str:
    """Without the thinking before the answer, and without a code fence around it."""
    text = without_thinking(text).strip()
    fenced = _FENCED.fullmatch(text)
    return fenced[1].strip() if fenced else text


def written_object(text: str) -> dict[str, Any]:
    try:
        written = with_unique_keys(text)
    except RepeatedKeyError:
        raise InvalidReplyError("The model wrote the same key twice.") from None
    except json.JSONDecodeError:
        written = None
    if not isinstance(written, dict):
        raise InvalidReplyError("The model wrote something other than one JSON object.")
    return written
