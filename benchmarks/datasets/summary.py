"""What a set of cases holds, as it is stored with its dataset version."""

from collections import Counter

import msgspec

from judgments.core.files.options import USUAL, FileOptions

# Beyond this many different labels, questions or scenarios, new ones are not counted.
MAX_COUNTED = 1_000


class CaseSets(msgspec.Struct):
    """Sets of cases that belong together in some unwanted way."""

    sets: int = 0
    cases: int = 0
    # The positions of two cases from each of the first few sets.
    examples: list[tuple[int, int]] = []


class Summary(msgspec.Struct):
    unlabelled: int = 0
    # A label that is not part of a map stands under the question "".
    labels_by_question: dict[str, dict[str, int]] = {}
    scenarios: dict[str, int] = {}
    splits: dict[str, int] = {}
    # Sets of related cases; a case without a group or a copy is one by itself.
    groups: int = 0
    # Those with a label, by split; "" stands for no split.
    labelled_groups: dict[str, int] = {}
    duplicate_inputs: CaseSets = msgspec.field(default_factory=CaseSets)
    conflicting_labels: CaseSets = msgspec.field(default_factory=CaseSets)
    inputs_in_two_splits: CaseSets = msgspec.field(default_factory=CaseSets)
    # Like `inputs_in_two_splits`, but ignoring case and spacing.
    spellings_in_two_splits: CaseSets = msgspec.field(default_factory=CaseSets)
    groups_in_two_splits: CaseSets = msgspec.field(default_factory=CaseSets)
    # True if there were too many different labels or scenarios to count them all.
    is_partial: bool = False
    # The columns that each field was read from, and those that no field was.
    mapping: dict[str, list[str]] = {}
    unused_columns: list[str] = []
    read_with: FileOptions = USUAL
    # None unless the splits were drawn here.
    split_seed: int | None = None

    @property
    def labels(self) -> dict[str, int]:
        total: Counter[str] = sum(map(Counter, self.labels_by_question.values()), Counter())
        return dict(total.most_common())

    @property
    def has_leaks(self) -> bool:
        return bool(self.inputs_in_two_splits.sets or self.groups_in_two_splits.sets)
