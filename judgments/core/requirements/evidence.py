"""Prepared evidence: only what the caller supplies is ever read."""

from collections.abc import Iterable
from typing import Any

import msgspec

from judgments.core.errors import InputError, Problem
from judgments.core.files.text import Stream, read_text

MAX_BYTES = 2 * 2**20


def gather(files: Iterable[tuple[str, str]], pasted: str = "") -> str | dict[str, str] | None:
    """From names and texts: one piece of evidence as plain text, several as a map from name to text."""
    pieces = {"Pasted text": pasted.replace("\r\n", "\n")} if pasted.strip() else {}
    for name, text in files:
        if name in pieces:
            raise InputError(f"Two files of evidence are called {name}. Rename one.")
        pieces[name] = text
    if not any(text.strip() for text in pieces.values()):
        return None
    return next(iter(pieces.values())) if len(pieces) == 1 else pieces


def read_named(stream: Stream, name: str) -> str:
    """Where several files are read, a problem must say which one has it."""
    try:
        return read_text(stream, name)
    except InputError as error:
        raise InputError(
            *(f"{name}, {problem}" if problem.line else problem for problem in error.problems)
        ) from None


def encode(evidence: Any) -> bytes:
    try:
        encoded = msgspec.json.encode(evidence)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(Problem(f"It is neither text nor JSON: {error}.", field="evidence")) from None
    if len(encoded) > MAX_BYTES:
        raise InputError(Problem("It is larger than 2 MiB.", "Send the part that matters.", field="evidence"))
    return encoded
