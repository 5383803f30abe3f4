"""Requirements as immutable data, and how a roster of them is put to a judge."""

from collections import Counter
from typing import Annotated, Literal

import msgspec

from judgments.core.errors import InputError, Problem
from judgments.core.thresholds import Thresholds

AREA = "requirements"
MAX_MEMBERS = 256

RosterMode = Literal["structured", "whole-roster"]


class Requirement(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[^:\r\n]+\Z")]
    # The sentence, which in a rule opens with the keyword, and then all else that stands under its heading.
    text: Annotated[str, msgspec.Meta(pattern=r"\S")]
    # Shown to the judge. It has no effect on the conclusion.
    keyword: str | None = None
    title: str | None = None
    reason: str | None = None
    # Only this permits NOT_APPLICABLE.
    applies_when: str | None = None
    covers: str | None = None
    line: int | None = None


class UnjudgedLine(msgspec.Struct, frozen=True):
    """A line of a document that belongs to no requirement."""

    line: int
    text: str


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `settings` of a requirements definition."""

    roster: list[Requirement]
    mode: RosterMode = "structured"
    # Cuts on a decision model's P(yes); each includes its edge.
    pass_at: float = 0.8
    fail_at: float = 0.2
    # The Markdown that the roster was selected from.
    document: str | None = None
    document_sha256: str | None = None

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(low=self.fail_at, high=self.pass_at)

    def check(self) -> None:
        check_roster([requirement.id for requirement in self.roster])
        if not 0 <= self.fail_at < self.pass_at <= 1:
            cause = f"FAIL at {self.fail_at} and PASS at {self.pass_at} cannot both hold."
            raise InputError(Problem(cause, "Give two probabilities, the one for FAIL being lower."))


def check_roster(ids: list[str]) -> None:
    if not ids:
        raise InputError("The roster is empty. Select at least one requirement.")
    if len(ids) > MAX_MEMBERS:
        raise InputError(f"The roster has {len(ids)} requirements. Select at most {MAX_MEMBERS}.")
    if repeated := [id for id, count in Counter(ids).items() if count > 1]:
        raise InputError(f"The roster lists {', '.join(repeated)} more than once. List each once.")
