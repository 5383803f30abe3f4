"""Files of evidence on the judge form. A browser forgets them at a form error, so the page holds them."""

import json
from dataclasses import dataclass
from typing import Any

import msgspec
from django.http import HttpRequest

from judgments.core.cases import as_text
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.requirements.evidence import encode, read_named


@dataclass
class Attachment:
    name: str
    # None for a file that was refused. It stays listed, so that a retry cannot go without it unnoticed.
    text: str | None

    @property
    def as_field(self) -> str:
        return json.dumps([self.name, self.text])


def as_attachments(evidence: Any) -> list[Attachment]:
    """An earlier verdict's evidence, to be judged again."""
    pieces = evidence if isinstance(evidence, dict) else {"The earlier evidence": evidence}
    return [Attachment(name, as_text(piece)) for name, piece in pieces.items() if piece is not None]


def attachments_of(request: HttpRequest, problems: Problems) -> list[Attachment]:
    """Those kept from the last try and those just uploaded, which replace any of the same name."""
    uploaded = []
    for upload in request.FILES.getlist("files"):
        uploaded.append(attachment := Attachment(upload.name or "file", None))
        try:
            text = read_named(upload, attachment.name)
            encode(text)
            attachment.text = text
        except InputError as error:
            problems.found += error.problems
    try:
        fields = [
            msgspec.json.decode(each, type=tuple[str, str | None]) for each in request.POST.getlist("kept")
        ]
    except msgspec.DecodeError:
        raise InputError("The attached files were damaged on the way. Attach them again.") from None
    replaced = {attachment.name for attachment in uploaded}
    kept = [Attachment(name, text) for name, text in fields if name not in replaced]
    remedy = "Attach it again, or untick it to judge without it."
    problems.found += [Problem(f"{each.name} was refused.", remedy) for each in kept if each.text is None]
    return kept + uploaded
