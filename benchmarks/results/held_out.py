"""Which split chooses a threshold and which confirms it, and how often each has been asked."""

from typing import Any

from benchmarks.datasets.splitting import CHOOSING_NAMES, HELD_OUT_NAMES, first_named, is_training
from benchmarks.results.models import Look
from benchmarks.runs.models import Run
from judgments.core.cases import digest
from judgments.core.thresholds import Thresholds
from judgments.policies.evidence import Splits


def splits_of(run: Run, choosing: str = "") -> Splits:
    """Goes by the splits' usual names. A model may have learnt a training split, so that must be asked for."""
    every = [run.options.split] if run.options.split else sorted(run.dataset.splits)
    names = [name for name in every if not is_training(name)]
    choosing = choosing or first_named(names, CHOOSING_NAMES) or ""
    others = [name for name in names if name != choosing]
    held_out = first_named(others, HELD_OUT_NAMES)
    if not choosing and names and len(every) > 1 and (held_out or names != every):
        return splits_of(run, min(names, key=lambda name: name == held_out))
    return Splits(choosing, (held_out or next(iter(others), None)) if choosing else None)


def skipped_by(run: Run) -> str | None:
    """The dataset's held-out split, if the run was limited to another."""
    name = first_named(list(run.dataset.splits), HELD_OUT_NAMES)
    return name if run.options.split not in ("", name) else None


def has_looked(run: Run, thresholds: Thresholds) -> bool:
    """Whether the held-out split has been read at this setting, here or in a run whose answers were reused."""
    keys = [run.key, *(run.lineage.keys if run.lineage else ())]
    questions = [digest([key, thresholds]) for key in keys]
    return Look.objects.filter(at=Look.At.HELD_OUT, question__in=questions).exists()


def note(run: Run, at: Look.At, *question: Any) -> None:
    Look.objects.get_or_create(dataset_id=run.dataset_id, at=at, question=digest([run.key, *question]))


def count(run: Run, at: Look.At) -> int:
    """Over every version of the dataset, since a corrected file holds much the same cases."""
    names = [run.dataset.name, *(run.lineage.datasets if run.lineage else ())]
    return Look.objects.filter(dataset__name__in=names, at=at).count()
