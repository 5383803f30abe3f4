"""Cuts as short decimals, so that what a person reads and types is exactly what was tested."""

from decimal import ROUND_HALF_EVEN, Decimal


def short_cut(near: float, above: float, at_most: float) -> float:
    """The shortest decimal beside `near`, of two places or more, with above < cut <= at_most."""
    for places in range(2, 18):
        step = Decimal(10) ** -places
        rounded = Decimal(repr(float(near))).quantize(step, ROUND_HALF_EVEN)
        for candidate in (rounded, rounded + step, rounded - step):
            if above < float(candidate) <= at_most:
                return float(candidate)
    return float(at_most)


def middle_cut(above: float, at_most: float) -> float:
    """The middle of the range above < cut <= at_most, give or take a twentieth of its width."""
    middle, slack = (above + at_most) / 2, (at_most - above) / 20
    cut = short_cut(middle, middle - slack, middle + slack)
    return cut if cut > above else float(at_most)
