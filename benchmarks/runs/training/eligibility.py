"""Which cases `trained` learns from, and whether there are enough of them."""

from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.splitting import CHOOSING_NAMES, first_named, is_training
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError, Problem

FEWEST_LABELS = 20
MOST_CASES = 50_000


def learnt_splits(dataset: DatasetVersion) -> list[str]:
    """The training splits if they have labels, or else the calibration split. "" stands for no split."""
    if not dataset.splits:
        return [""]
    if _labelled(dataset, training := list(filter(is_training, dataset.splits))):
        return training
    return [name] if (name := first_named(list(dataset.splits), CHOOSING_NAMES)) else []


def check_can_learn(dataset: DatasetVersion) -> None:
    if dataset.case_count > MOST_CASES:
        cause = f"The trained backend takes up to {MOST_CASES:,} cases, and {dataset} has more."
        raise InputError(Problem(cause, "Upload a random sample of them."))
    if not (splits := learnt_splits(dataset)):
        cause = f"The trained backend learns from the split “train” or “calibration”. {dataset} has neither."
        raise InputError(Problem(cause, "It never learns from held-out cases, so give some another split."))
    if (count := _labelled(dataset, splits)) < FEWEST_LABELS:
        where = f"the split “{splits[0]}”" if dataset.splits else str(dataset)
        cause = f"The trained backend needs {FEWEST_LABELS} labelled cases, and {where} has {count}."
        raise InputError(Problem(cause, "Label more cases, or choose another backend."))


def can_learn(dataset: DatasetVersion) -> bool:
    try:
        check_can_learn(dataset)
    except InputError:
        return False
    return dataset.area == CUSTOM and dataset.has_inputs and len(dataset.labels) > 1


def _labelled(dataset: DatasetVersion, splits: list[str]) -> int:
    return dataset.stored_cases().filter(split__in=splits).exclude(labels="[]")[:FEWEST_LABELS].count()
