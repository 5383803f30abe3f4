"""Text and numbers as a person typed them."""

from judgments.core.errors import require


def checked_text(text: str, field: str, *, is_required: bool = False, limit: int = 2_000) -> str:
    """A note, reason or label as a person typed it, in a form that either database can store."""
    text = text.replace("\0", "").encode(errors="replace").decode().strip()
    require(text or not is_required, field, f"A {field} is needed.")
    require(len(text) <= limit, field, f"A {field} has at most {limit:,} characters.")
    return text


def whole_number(text: str) -> int | None:
    """From the first nine characters, so that it fits any database."""
    return int(text[:9]) if text[:9].isdecimal() else None
