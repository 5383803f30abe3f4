"""Which columns of a results table hold which field."""

from collections.abc import Sequence

from benchmarks.datasets.columns import ColumnMapping, GivenMapping, choose, listed, unused
from benchmarks.datasets.samples import Sample
from judgments.core.errors import Problem
from judgments.core.files.columns import loose_name
from judgments.core.files.paths import overlap

# Each field's title, and what other people's files call it. “label” comes late: it may be either side's.
_FIELDS = {
    "expected": (
        "Right label",
        "gold gold_label expected_label true_label y_true ground_truth truth ideal label",
    ),
    "answer": ("Answer", "prediction predicted predicted_label y_pred pred"),
    "score": ("Answer’s score", "confidence"),
    "probability": ("Probability of yes", "p_yes prob"),
    "probabilities": ("All probabilities", "probs"),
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


def map_columns(sample: Sample, given: GivenMapping) -> ColumnMapping:
    """The user's choices, and for each other field a preset's path or the column whose name suits it best."""
    mapping = sample.resolve(given)
    if sample.preset and sample.preset.results:
        # Names mean other things there: promptfoo's “score” is a grade, not a confidence.
        mapping = {field: [] for field in FIELDS} | sample.preset_mapping(sample.preset.results) | mapping
    columns = unused(list(sample.columns), mapping)
    free = {loose_name(column.removeprefix(f"{sample.inside}.")): column for column in reversed(columns)}
    for field, (_, other_names) in _FIELDS.items():
        if field not in mapping:
            mapping[field] = [free[name] for name in [field, *other_names.split()] if name in free][:1]
    if not mapping["model"] and [loose_name(column) for column in mapping["backend"]] == ["model"]:
        mapping["model"] = mapping["backend"]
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
        remedy = "Choose its column (--map answer=COLUMN), or a probability of yes (--map probability=COLUMN)."
        problems.append(Problem(f"No column is known to hold the answer. {known}", remedy))
    if "probability" in mapping and "probabilities" in mapping:
        cause = "Both probability and probabilities have a column."
        problems.append(Problem(cause, "Leave one of them out (--map probability=)."))
    for field in ("input", *ANSWER_FIELDS):
        if any(overlap(one, other) for one in mapping.get(field, []) for other in mapping.get("expected", [])):
            problems.append(Problem("It is read from the right label's column.", choose(field), field=field))
    return problems
