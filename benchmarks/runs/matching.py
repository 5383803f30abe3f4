"""Which case of one dataset version is which case of another."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from benchmarks.datasets.models import DatasetVersion
from judgments.core.cases import Case
from judgments.storage import in_pages

_NULL = msgspec.Raw(b"null")


class Outline(NamedTuple):
    """Enough of a case to find it again. Its hashes hold within this process only."""

    id: str
    # None where the case came without one, as imported results may.
    input: int | None
    gold: int
    split: str | None

    @classmethod
    def of(cls, case: Case) -> "Outline":
        return _outline(msgspec.json.encode(case), has_input=True)


@dataclass(frozen=True)
class Matching:
    old: list[Outline]
    new: list[Outline]
    # From a position among the new cases to one among the old. No old case stands for two new ones.
    positions: dict[int, int]

    @classmethod
    def between(cls, old: DatasetVersion, new: DatasetVersion) -> "Matching":
        before = outlines(old)
        return cls.of(before, before if old.pk == new.pk else outlines(new))

    @classmethod
    def of(cls, old: list[Outline], new: list[Outline]) -> "Matching":
        """By id and input, then by input alone, then by id alone."""
        known = {case[:2]: position for position, case in enumerate(old) if case.id}
        matching = cls(old, new, {at: known.pop(case[:2]) for at, case in enumerate(new) if case[:2] in known})
        matching._pair_the_rest(lambda case: case.input)
        matching._pair_the_rest(lambda case: case.id or None)
        return matching

    def same_case(self, position: int) -> int | None:
        """The old position, unless only the id is the same and the input is known to differ."""
        if (before := self.positions.get(position)) is None:
            return None
        old, new = self.old[before].input, self.new[position].input
        return before if old == new or old is None or new is None else None

    def same_cases(self) -> dict[int, int]:
        return {new: old for new in self.positions if (old := self.same_case(new)) is not None}

    def _pair_the_rest(self, key: Callable[[Outline], Hashable | None]) -> None:
        if len(self.positions) in (len(self.old), len(self.new)):
            return
        taken, free = set(self.positions.values()), defaultdict(list)
        for position in reversed(range(len(self.old))):
            if position not in taken and (value := key(self.old[position])) is not None:
                free[value].append(position)
        for position, case in enumerate(self.new):
            if position not in self.positions and (candidates := free.get(key(case))):
                self.positions[position] = candidates.pop()


def outlines(dataset: DatasetVersion) -> list[Outline]:
    """In the order of positions."""
    contents = in_pages(dataset.stored_cases().values_list("content", flat=True), by="position")
    has_inputs = dataset.has_inputs
    return [_outline(content, has_input=has_inputs) for content in contents]


class _Undecoded(msgspec.Struct):
    input: msgspec.Raw
    id: str = ""
    expected: msgspec.Raw = _NULL
    task: msgspec.Raw = _NULL
    split: str | None = None


_read = msgspec.json.Decoder(_Undecoded).decode


def _outline(content: str | bytes, *, has_input: bool) -> Outline:
    case = _read(content)
    input = hash(bytes(case.input)) if has_input and case.input != _NULL else None
    return Outline(case.id, input, hash((bytes(case.expected), bytes(case.task))), case.split)
