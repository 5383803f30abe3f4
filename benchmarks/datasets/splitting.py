"""Dividing cases into one half for choosing a threshold and one for testing it."""

from judgments.core.cases import Case, digest

CALIBRATION, TEST = "calibration", "test"
DEFAULT_SEED = 1


def drawn_split(case: Case, seed: int) -> str:
    """Depends only on the seed and the case's group, so a corrected file keeps its cases where they were."""
    return CALIBRATION if digest([seed, case.group_key()]) % 2 else TEST
