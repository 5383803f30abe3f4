"""A reasoning model may write its thinking before its answer, in the same text."""

import re

# A tag in quotes or backticks is only being talked about.
_TAG = re.compile(r"(?<![`\"'“])[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]", re.IGNORECASE)


def without_thinking(text: str) -> str:
    """The text outside `<think>…</think>`. Empty where the answer cannot be told from the thinking."""
    match _TAG.split(text):
        case [_]:
            return text
        case [before, "", _, "/", after]:
            return f"{before}\n{after}".strip()
        # Some servers put the opening tag into the prompt, so that only the closing one is sent.
        case [thinking, "/", after] if thinking.endswith("\n") or after.startswith("\n") or not thinking:
            return after.strip()
    return ""
