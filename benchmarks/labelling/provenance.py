"""Where the labels of a dataset version came from, and which of them are a fair sample of its cases."""

from collections import Counter
from enum import StrEnum

import msgspec


class Origin(StrEnum):
    """Why this very case was looked at."""

    IN_ORDER = "in-order"
    BY_HAND = "by-hand"
    # A model disagreed with the label. Correcting only those flatters the model.
    DISPUTED = "disputed"
    # Drawn by a model's score.
    BY_SCORE = "by-score"

    @property
    def words(self) -> str:
        return {
            Origin.IN_ORDER: "labelled in random order",
            Origin.BY_HAND: "picked by hand",
            Origin.DISPUTED: "prompted by a model’s dispute",
            Origin.BY_SCORE: "drawn by a model’s score",
        }[self]


class Mark(msgspec.Struct, omit_defaults=True):
    """A label that was given or looked at again in some draft. One without a mark is the file's own."""

    position: int
    question: str
    # None where nobody could tell.
    label: str | None
    origin: Origin
    # The label that it replaced. A dispute keeps its origin and this, whatever is done to the label later.
    before: str | None = None
    # The backends whose dispute or score chose the case.
    prompted_by: list[str] = []
    # True if the file had no label here.
    is_added: bool = False


class Unsampled(msgspec.Struct):
    """Counts of cases that keep a version's labels from being a uniform sample."""

    picked: int = 0
    passed_over: int = 0
    # Those that the file labelled, where it left others without a label.
    chosen_elsewhere: int = 0


class Provenance(msgspec.Struct):
    """It covers every draft since the file was uploaded, and outlives the versions between."""

    marks: list[Mark] = []
    # Cases that were labelled ahead of the random order, while others have no label. They are no sample.
    outside_sample: list[int] = []

    @property
    def passed_over(self) -> list[int]:
        """Cases that somebody looked at and left without a label. They are likely to be the hard ones."""
        return sorted({mark.position for mark in self.marks if mark.label is None})

    @property
    def counts(self) -> list[tuple[Origin, int]]:
        return Counter(mark.origin for mark in self.marks if mark.label != mark.before).most_common()

    def of_origin(self, origin: Origin) -> list[Mark]:
        return [mark for mark in self.marks if mark.origin == origin]
