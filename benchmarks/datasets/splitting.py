"""Dividing cases into one half for choosing a threshold and one for testing it."""

from functools import lru_cache

from judgments.core.cases import Case, digest
from judgments.core.files.columns import loose_name

CALIBRATION, TEST = "calibration", "test"
DEFAULT_SEED = 1
# In order of preference.
CHOOSING_NAMES = ("calibration", "calib", "cal", "validation", "valid", "val", "dev")
HELD_OUT_NAMES = ("test", "held-out", "held_out", "heldout", "holdout", "eval")


@lru_cache(maxsize=16)
def usual_spelling(split: str) -> str:
    """“TEST” is the test split. Other names stay as they are."""
    return loose if (loose := loose_name(split)) in (CALIBRATION, TEST) else split


def drawn_split(case: Case, seed: int) -> str:
    """Depends only on the seed and the case's group, so a corrected file keeps its cases where they were."""
    return CALIBRATION if digest([seed, case.group_key()]) % 2 else TEST


def is_training(split: str) -> bool:
    return split.strip().casefold().startswith("train")


def first_named(splits: list[str], names: tuple[str, ...]) -> str | None:
    by_name = {split.strip().casefold(): split for split in splits}
    return next((by_name[name] for name in names if name in by_name), None)
