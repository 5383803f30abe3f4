"""Which of a file's columns hold which field of a case."""

from collections.abc import Collection, Mapping, Sequence

from judgments.core.errors import InputError, Problem
from judgments.core.files.columns import find_column, loose_name

ColumnMapping = dict[str, list[str]]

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


def resolve(columns: Sequence[str], given: Mapping[str, str | Sequence[str]]) -> ColumnMapping:
    """The user's choices under the file's own spelling of each column."""
    chosen = {}
    for field, wanted in given.items():
        if field not in FIELDS:
            raise InputError(Problem(f"A case has no field “{field}”.", f"The fields are {listed(FIELDS)}."))
        names = [wanted] if isinstance(wanted, str) else wanted
        found = [column for name in names if name for column in find_columns(name, columns, field)]
        chosen[field] = list(dict.fromkeys(found))
    return chosen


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


def unused(columns: Sequence[str], mapping: ColumnMapping) -> list[str]:
    used = {column for found in mapping.values() for column in found}
    return [column for column in columns if column not in used]


def _is_own_format(columns: Sequence[str]) -> bool:
    return find_column("input", columns) is not None


def find_columns(name: str, columns: Sequence[str], field: str) -> list[str]:
    if (column := find_column(name, columns)) is not None:
        return [column]
    if "," in name:
        return [column for part in name.split(",") for column in find_columns(part, columns, field)]
    raise InputError(
        Problem(f"There is no column “{name}”.", f"The columns are {listed(columns)}.", field=field)
    )


def choose(field: str) -> str:
    return f"Choose its column (--map {field}=COLUMN)."


def listed(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(f"“{name[:60]}”" for name in names[:most]) + (" and more" if len(names) > most else "")
