"""A row of an area's own file, split into what may be sent and what must not be."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

import msgspec

from judgments.core.cases import Case
from judgments.core.errors import InputError, Problem, shaped

Gold = TypeVar("Gold", bound="Labels")


class Fields(msgspec.Struct, omit_defaults=True, rename="camel"):
    """A part of a case's input. Whatever it does not declare is left behind."""


class Labels(Fields, forbid_unknown_fields=True):
    """A case's gold. Every field has a default, so that a case may be unlabelled."""


class _Envelope(msgspec.Struct):
    id: str | int = ""
    scenario: str | None = None
    split: str | None = None
    group: str | int | None = None
    reason: str | None = None
    task: Any = None


def case_of(row: Mapping[str, Any], input: msgspec.Struct, gold: Labels) -> Case:
    envelope = shaped(row, _Envelope, "")
    return Case(
        input=msgspec.to_builtins(input),
        id=str(envelope.id),
        expected=msgspec.to_builtins(gold) or None,
        scenario=envelope.scenario,
        split=envelope.split,
        group=None if envelope.group is None else str(envelope.group),
        reason=envelope.reason,
        # Gold for a whole workflow is an object; a text of that name is some area's input.
        task=envelope.task if isinstance(envelope.task, dict) else None,
    )


def gold_in(row: Mapping[str, Any], shape: type[Gold]) -> Gold:
    """The gold that lies among a row's other fields."""
    names = shape.__struct_encode_fields__
    return shaped({name: row[name] for name in names if row.get(name) is not None}, shape, "")


def gold_of(case: Case, shape: type[Gold]) -> Gold:
    return shaped({} if case.expected is None else case.expected, shape, "expected")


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
