"""A row of an area's own file, split into what may be sent and what must not be."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

import msgspec

from judgments.core.cases import Case
from judgments.core.errors import InputError, Problem, shaped


class Fields(msgspec.Struct, omit_defaults=True, rename="camel"):
    """A part of a case's input. Fields that it does not declare are dropped, and so never sent."""

    @classmethod
    def of(cls, input: Any) -> Self:
        return shaped(input, cls, "input")


class Labels(msgspec.Struct, omit_defaults=True, rename="camel", forbid_unknown_fields=True):
    """A case's gold. Every field has a default, so that a case may be unlabelled."""

    @classmethod
    def of(cls, case: Case) -> Self:
        return shaped({} if case.expected is None else case.expected, cls, "expected")

    @classmethod
    def in_row(cls, row: Mapping[str, Any]) -> Self:
        names = cls.__struct_encode_fields__
        return shaped({name: row[name] for name in names if row.get(name) is not None}, cls, "")


class Envelope(msgspec.Struct, kw_only=True):
    """What any row may carry beside its input and gold."""

    id: str | int = ""
    scenario: str | None = None
    split: str | None = None
    group: str | int | None = None
    reason: str | None = None
    task: Any = None

    def around(self, input: Any, expected: Any) -> Case:
        return Case(
            input=input,
            id=str(self.id),
            expected=expected,
            scenario=self.scenario,
            split=self.split,
            group=None if self.group is None else str(self.group),
            reason=self.reason,
            # A `task` that is an object is a workflow's gold. One that is text is part of the input.
            task=self.task if isinstance(self.task, dict) else None,
        )


def case_of(row: Mapping[str, Any], input: msgspec.Struct, gold: Labels) -> Case:
    return shaped(row, Envelope, "").around(msgspec.to_builtins(input), msgspec.to_builtins(gold) or None)


def check_among(labels: Iterable[str | None], possible: Collection[str], what: str, field: str) -> None:
    """Refuse gold that no answer could match."""
    for label in labels:
        if label is not None and label not in possible:
            remedy = f"Choose from {', '.join(possible)}." if possible else "Remove it."
            raise InputError(Problem(f"“{label}” is not {what}.", remedy, field=field))


def check_unique(names: Iterable[str], what: str) -> None:
    """For `__post_init__`, where msgspec adds the place to a `ValueError`."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"The {what} “{repeated[0]}” is used twice")


def characters(value: Any) -> int:
    """The length of a value as JSON."""
    return len(msgspec.json.encode(value).decode())
