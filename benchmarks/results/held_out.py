"""Which split chooses a threshold and which confirms it, and how often each has been asked."""

from dataclasses import dataclass
from typing import Any

from benchmarks.results.models import Look
from benchmarks.runs.models import Run
from judgments.core.cases import digest

# In order of preference.
CHOOSING_NAMES = ("calibration", "calib", "cal", "validation", "valid", "val", "dev", "train")
HELD_OUT_NAMES = ("test", "held-out", "held_out", "heldout", "holdout", "eval")


@dataclass(frozen=True)
class Splits:
    # Empty for all cases; then nothing is held out.
    choosing: str
    held_out: str | None


def splits_of(run: Run, choosing: str = "") -> Splits:
    """Goes by the splits' usual names, unless the choosing one is given."""
    names = [run.options.split] if run.options.split else sorted(run.dataset.splits)
    choosing = choosing or _first_named(names, CHOOSING_NAMES) or ""
    others = [name for name in names if name != choosing]
    held_out = _first_named(others, HELD_OUT_NAMES)
    if not choosing and held_out and len(others) > 1:
        choosing = next(name for name in others if name != held_out)
    return Splits(choosing, (held_out or next(iter(others), None)) if choosing else None)


def note(run: Run, at: Look.At, *question: Any) -> None:
    Look.objects.get_or_create(dataset_id=run.dataset_id, at=at, question=digest([run.key, *question]))


def count(run: Run, at: Look.At) -> int:
    """Over every version of the dataset, since a corrected file holds much the same cases."""
    return Look.objects.filter(dataset__name=run.dataset.name, at=at).count()


def _first_named(splits: list[str], names: tuple[str, ...]) -> str | None:
    by_name = {split.strip().casefold(): split for split in splits}
    return next((by_name[name] for name in names if name in by_name), None)
