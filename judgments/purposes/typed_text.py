from judgments.core.errors import InputError, Problem


def checked_text(text: str, field: str, *, is_required: bool = False, limit: int = 2_000) -> str:
    """A note, reason or label as a person typed it, in a form that either database can store."""
    text = text.replace("\0", "").encode(errors="replace").decode().strip()
    if is_required and not text:
        raise InputError(Problem(f"A {field} is needed.", field=field))
    if len(text) > limit:
        raise InputError(Problem(f"A {field} has at most {limit:,} characters.", field=field))
    return text
