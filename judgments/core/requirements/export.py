"""A verdict with its reliance decisions, as versioned JSON."""

from typing import Any, Literal

import msgspec

from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.requirements.reliance import Reliance, is_approved
from judgments.core.requirements.verdict import Verdict


class Export(msgspec.Struct, frozen=True, kw_only=True, tag_field="format", tag="evalsite.verdict"):
    version: Literal[1] = 1
    title: str
    definition: Definition | None = None
    evidence: Any = None
    verdict: Verdict
    # Oldest first.
    reliance: list[Reliance]

    @property
    def approved(self) -> bool:
        return is_approved(self.verdict, self.reliance)

    def __str__(self) -> str:
        lines = [f"Conclusion: {self.verdict.conclusion} ({self.verdict.tally})"]
        lines += [f"Reliance: {last.action or 'none'}. {last.reason}" for last in self.reliance[-1:]]
        lines += [f"Approved: {'yes' if self.approved else 'no'}", ""]
        for member in self.verdict.members:
            lines.append(f"{member.requirement.id}: {member.judgment.status} - {member.judgment.reasoning}")
            if judges := self.verdict.not_asked.get(member.requirement.id):
                lines.append(f"  Not asked: {', '.join(judges)}")
        lines += [f"Not judged, line {each.line}: {each.text}" for each in self.verdict.not_judged]
        return "\n".join(lines)

    def encode(self) -> bytes:
        """The conclusion and approval are written for readers, and derived afresh when read back."""
        derived = {
            "conclusion": self.verdict.conclusion,
            "approved": self.approved,
            "usage": self.verdict.usage,
        }
        return msgspec.json.format(msgspec.json.encode(derived | msgspec.to_builtins(self)))

    @classmethod
    def decode(cls, content: bytes, name: str) -> "Export":
        try:
            export = msgspec.json.decode(content, type=cls)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not a verdict that Evalsite exported: {error}.") from None
        if not export.verdict.members:
            raise InputError(f"{name} holds a verdict on no requirements.")
        return export
