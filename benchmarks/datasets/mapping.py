"""Which of a file's columns hold which field of a case."""

from collections.abc import Collection, Sequence

from benchmarks.datasets.columns import ColumnMapping, GivenMapping, as_spelt_in, choose, listed, unused
from judgments.core.errors import InputError, Problem
from judgments.core.files.columns import find_column, loose_name

# What a field is called in other people's files, in tiers: the first tier with a match decides.
_OTHER_NAMES = {
    "input": [
        "inputs state text prompt message query question utterance sentence input_text",
        "content body messages conversation request ticket",
    ],
    "expected": [
        "label gold gold_label expected_label expected_output expected_answer true_label ground_truth truth",
        "labels target category class intent",
    ],
    "id": ["case_id", "uid uuid"],
    "scenario": ["domain", "slice", "segment"],
    "split": ["partition"],
    "group": ["group_id", "family", "conversation_id", "thread_id"],
    "baseline": [],
    "reason": ["rationale", "explanation"],
    "task": [],
}
FIELDS = list(_OTHER_NAMES)
# Several columns of these fields make an object.
_MANY_COLUMNS = ("input", "expected", "baseline")
_NEVER_SENT = ("expected", "id", "reason")


def candidates(field: str, columns: Collection[str]) -> list[str]:
    """The columns whose names best suit the field."""
    if field in columns:
        return [field]
    for tier in [field, *_OTHER_NAMES[field]]:
        if matches := [column for column in columns if loose_name(column) in tier.split()]:
            return matches
    return []


def suggest(columns: Sequence[str], chosen: ColumnMapping) -> ColumnMapping:
    """The user's choices, and for each other field the one column whose name suits it, if there is one.

    The input is guessed by name alone: an unknown column could be a label under another name.
    """
    free = unused(columns, chosen)
    guesses = {field: candidates(field, free) for field in FIELDS if field not in chosen}
    return {field: found for field, found in guesses.items() if len(found) == 1} | chosen


def resolve(columns: Sequence[str], given: GivenMapping) -> ColumnMapping:
    for field in given:
        if field not in FIELDS:
            raise InputError(Problem(f"A case has no field “{field}”.", f"The fields are {listed(FIELDS)}."))
    return as_spelt_in(columns, given)


def doubts(columns: Sequence[str], mapping: ColumnMapping) -> list[Problem]:
    """What must be settled before the file can be read with this mapping."""
    problems = []
    free = unused(columns, mapping)
    for field in FIELDS:
        found = mapping.get(field, [])
        if field not in mapping and len(rivals := candidates(field, free)) > 1:
            problems.append(Problem(f"Each of {listed(rivals)} could hold it.", choose(field), field=field))
        elif field == "input" and not found:
            cause = f"No column is known to hold the input; the columns are {listed(columns)}."
            problems.append(Problem(cause, choose(field), field=field))
        elif field == "expected" and field not in mapping and free and not _is_own_format(columns):
            cause = f"No column is known to hold the label; it could be {listed(free)}."
            remedy = f"{choose(field)} If the cases have no labels, map it to nothing (--map expected=)."
            problems.append(Problem(cause, remedy, field=field))
        elif len(found) > 1 and field not in _MANY_COLUMNS:
            problems.append(Problem("It takes only one column.", choose(field), field=field))
        elif field in _NEVER_SENT and (sent := [name for name in found if name in mapping.get("input", [])]):
            cause = f"{listed(sent)} is also part of the input, so a backend would see it."
            problems.append(Problem(cause, "Take it out of the input.", field=field))
    return problems


def _is_own_format(columns: Sequence[str]) -> bool:
    return find_column("input", columns) is not None
