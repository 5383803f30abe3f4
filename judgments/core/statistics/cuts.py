"""Cuts as short decimals, so that what a person reads and types is exactly what was tested."""

from decimal import ROUND_HALF_EVEN, Decimal

from judgments.core.thresholds import Thresholds


def short_cut(near: float, no: float, yes: float) -> float:
    """The shortest decimal beside `near`, of two places or more, that reads these two as a no and a yes."""
    for places in range(2, 18):
        step = Decimal(10) ** -places
        rounded = Decimal(repr(float(near))).quantize(step, ROUND_HALF_EVEN)
        for candidate in (rounded, rounded + step, rounded - step):
            if _parts(float(candidate), no, yes):
                return float(candidate)
    return float(yes)


def middle_cut(no: float, yes: float) -> float:
    """Halfway between a no and a yes, give or take a twentieth of their distance."""
    middle, slack = (no + yes) / 2, (yes - no) / 20
    cut = short_cut(middle, middle - slack, middle + slack)
    return cut if _parts(cut, no, yes) else float(yes)


def _parts(cut: float, no: float, yes: float) -> bool:
    thresholds = Thresholds(cut, cut)
    return bool(thresholds.says_no(no) and thresholds.says_yes(yes))
