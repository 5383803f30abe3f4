"""Which of a file's columns hold which field of a case."""

from collections.abc import Collection
from typing import Any

from benchmarks.datasets.columns import ColumnMapping, GivenMapping, choose, listed, unused
from benchmarks.datasets.samples import SAMPLE_ROWS, Sample
from judgments.core.errors import InputError, Problem
from judgments.core.files.cells import nested_in
from judgments.core.files.columns import find_column, loose_name
from judgments.core.files.paths import PROMPT, REPLY, ends_in_reply, is_conversation, overlap

# What a field is called in other people's files, in tiers: the first tier with a match decides.
_OTHER_NAMES = {
    "input": [
        "inputs state text prompt message query question utterance sentence input_text",
        "content body messages conversation conversations request ticket",
    ],
    "expected": [
        "label gold gold_label expected_label expected_output expected_answer true_label ground_truth truth",
        "expectedoutput correct_label ideal",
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
LABEL_NAMES = " ".join(_OTHER_NAMES["expected"]).split()
# Several columns of these fields make an object.
_MANY_COLUMNS = ("input", "expected", "baseline")
_NEVER_SENT = ("expected", "id", "reason")
_FINE_TUNING_KEYS = ("tools", "functions", "parallel_tool_calls", "weight")


def candidates(field: str, columns: Collection[str], inside: str = "") -> list[str]:
    """The columns whose names best suit the field. Paths into the object `inside` go by their key."""
    if field in columns:
        return [field]
    names = {column: loose_name(column.removeprefix(f"{inside}.") if inside else column) for column in columns}
    for tier in [field, *_OTHER_NAMES[field]]:
        if matches := [column for column, name in names.items() if name in tier.split()]:
            return matches
    return []


def resolve(sample: Sample, given: GivenMapping) -> ColumnMapping:
    """The user's choices, and a preset's for the other fields."""
    for field in given:
        if field not in FIELDS:
            raise InputError(Problem(f"A case has no field “{field}”.", f"The fields are {listed(FIELDS)}."))
    preset = sample.preset.cases if sample.preset else {}
    from_preset = sample.preset_mapping({field: path for field, path in preset.items() if field not in given})
    return from_preset | sample.resolve(given)


def suggest(sample: Sample, chosen: ColumnMapping) -> ColumnMapping:
    """The chosen columns, and for each other field the one column whose name suits it, if there is one.

    The input is guessed by name alone: an unknown column could be a label under another name.
    """
    free = unused(list(sample.columns), chosen)
    guesses = {field: candidates(field, free, sample.inside) for field in FIELDS if field not in chosen}
    mapping = {field: found for field, found in guesses.items() if len(found) == 1} | chosen
    return mapping | _turns(sample, mapping)


def _turns(sample: Sample, mapping: ColumnMapping) -> ColumnMapping:
    """In the format for fine-tuning, a conversation ends in its own label, which must not be sent."""
    inputs, labels = mapping.get("input", []), mapping.get("expected")
    if "input" not in mapping and takes_reply(mapping):
        return {"input": [f"{mapping['expected'][0].removesuffix(REPLY)}{PROMPT}"]}
    if len(inputs) != 1 or not is_conversation(_first_nested(sample, inputs[0])):
        return {}
    prompt, reply = f"{inputs[0]}.{PROMPT}", f"{inputs[0]}.{REPLY}"
    if labels == [reply] or (labels and sample.always_agree(labels[0], reply)):
        return {"input": [prompt]}
    others = [column for column in unused(list(sample.columns), mapping) if column not in _FINE_TUNING_KEYS]
    if "expected" in mapping or inputs == ["input"] or others:
        return {}
    return {"input": [prompt], "expected": [reply]}


def _first_nested(sample: Sample, path: str) -> Any:
    value = sample.columns[path] if path in sample.columns else sample.first_value(path, SAMPLE_ROWS)
    return nested_in(value) if isinstance(value, str) else value


def takes_reply(mapping: ColumnMapping) -> bool:
    return any(column.endswith(f".{REPLY}") for column in mapping.get("expected", []))


def doubts(sample: Sample, mapping: ColumnMapping) -> list[Problem]:
    """What must be settled before the file can be read with this mapping."""
    problems = []
    columns, inputs = list(sample.columns), mapping.get("input", [])
    free = unused(columns, mapping)
    for field in FIELDS:
        found = mapping.get(field, [])
        if field not in mapping and len(rivals := candidates(field, free, sample.inside)) > 1:
            cause = f"Each of {listed(rivals)} could hold the {'label' if field == 'expected' else field}."
            problems.append(Problem(cause, choose(field), field=field))
        elif field == "input" and not found:
            cause = f"No column is known to hold the input; the columns are {listed(columns)}."
            no_header = " If those are the first case, say that there is no header (--no-header)."
            problems.append(Problem(cause, choose(field) + no_header * sample.file.is_table, field=field))
        elif field == "expected" and field not in mapping and (possible := _possible_labels(sample, mapping)):
            cause = f"No column is known to hold the label; it could be {listed(possible)}."
            remedy = f"{choose(field)} If the cases have no labels, map it to nothing (--map expected=)."
            problems.append(Problem(cause, remedy, field=field))
        elif len(found) > 1 and field not in _MANY_COLUMNS:
            problems.append(Problem(f"The {field} takes only one column.", choose(field), field=field))
        elif field in _NEVER_SENT and (
            sent := [name for name in found if any(overlap(name, i) for i in inputs)]
        ):
            cause = f"{listed(sent)} is also part of the input, so a backend would see it."
            problems.append(Problem(cause, "Take it out of the input.", field=field))
    if sources := [path for path in sample.label_sources if any(overlap(path, name) for name in inputs)]:
        cause = f"{listed(sources)} holds the label, so a backend would see it."
        problems.append(Problem(cause, "Take it out of the input.", field="expected"))
    return problems


def _possible_labels(sample: Sample, mapping: ColumnMapping) -> list[str]:
    """The assistant's last turn in the input, and any unused column of a file that is not in our own format."""
    answered = [name for name in mapping.get("input", []) if ends_in_reply(_first_nested(sample, name))]
    replies = [f"{name}.{REPLY}" for name in answered]
    is_own_format = find_column("input", sample.columns) is not None
    return replies + ([] if is_own_format else unused(list(sample.columns), mapping))
