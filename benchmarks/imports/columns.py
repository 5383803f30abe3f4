"""Which columns of a results table hold which field."""

from collections.abc import Mapping, Sequence

from benchmarks.datasets.mapping import ColumnMapping
from judgments.core.errors import InputError, Problem
from judgments.core.files import find_column, loose_name

# Each field's title, and what other people's files call it. “label” comes late: it may be either side's.
_FIELDS = {
    "expected": ("Right label", "gold gold_label expected_label true_label y_true ground_truth truth label"),
    "answer": ("Answer", "prediction predicted predicted_label y_pred pred"),
    "score": ("Score of that answer", "confidence"),
    "probability": ("Probability of yes", "p_yes prob"),
    "probabilities": ("Probability of each label", "probs"),
    "id": ("Id of the case", "case_id uid uuid"),
    "backend": ("Backend", "judge"),
    "repeat": ("Repeat", "repetition trial epoch"),
    "group": ("Group", "group_id family"),
    "scenario": ("Scenario", "domain slice segment"),
    "split": ("Split", "partition"),
    "input": ("Input", "inputs text"),
    "status": ("Status", ""),
    "latency_ms": ("Latency in ms", "elapsed_ms duration_ms"),
    "model": ("Served model", "served_model"),
    "input_tokens": ("Input tokens", "prompt_tokens"),
    "output_tokens": ("Output tokens", "completion_tokens"),
    "usage": ("Both token counts", ""),
}
FIELDS = list(_FIELDS)
TITLES = {field: title for field, (title, _) in _FIELDS.items()}
ANSWER_FIELDS = ("answer", "probability", "probabilities")
_MANY_COLUMNS = ("input", "probabilities")


def map_columns(columns: Sequence[str], given: Mapping[str, Sequence[str]]) -> ColumnMapping:
    """The user's choices, and for each other field the free column whose name suits it best."""
    mapping = {field: _chosen(field, names, columns) for field, names in given.items()}
    taken = {column for found in mapping.values() for column in found}
    free = {loose_name(column): column for column in reversed(columns) if column not in taken}
    for field, (_, other_names) in _FIELDS.items():
        if field not in mapping:
            mapping[field] = [free[name] for name in [field, *other_names.split()] if name in free][:1]
    return {field: mapping[field] for field in FIELDS if mapping[field]}


def doubts(columns: Sequence[str], mapping: ColumnMapping) -> list[Problem]:
    """What must be settled before the table can be read."""
    known = f"The columns are {listed(columns)}."
    problems = [
        Problem("It takes only one column.", choose(field), field=field)
        for field, found in mapping.items()
        if len(found) > 1 and field not in _MANY_COLUMNS
    ]
    if "expected" not in mapping:
        problems.append(Problem(f"No column is known to hold the right label. {known}", choose("expected")))
    if mapping.keys().isdisjoint(ANSWER_FIELDS):
        remedy = f"{choose('answer')} If it is the probability of yes, use --map probability=COLUMN."
        problems.append(Problem(f"No column is known to hold the answer. {known}", remedy))
    if "probability" in mapping and "probabilities" in mapping:
        cause = "Both probability and probabilities have a column."
        problems.append(Problem(cause, "Leave one of them out (--map probability=)."))
    for field in ("input", *ANSWER_FIELDS):
        if set(mapping.get(field, [])) & set(mapping.get("expected", [])):
            problems.append(Problem("It is read from the right label's column.", choose(field), field=field))
    return problems


def choose(field: str) -> str:
    return f"Choose its column (--map {field}=COLUMN)."


def listed(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(f"“{name[:60]}”" for name in names[:most]) + (" and more" if len(names) > most else "")


def _chosen(field: str, names: Sequence[str], columns: Sequence[str]) -> list[str]:
    found = []
    for name in filter(None, names):
        if (column := find_column(name, columns)) is not None:
            found.append(column)
        elif "," in name:
            found += _chosen(field, name.split(","), columns)
        else:
            remedy = f"The columns are {listed(columns)}."
            raise InputError(Problem(f"There is no column “{name}”.", remedy, field=field))
    return list(dict.fromkeys(found))
