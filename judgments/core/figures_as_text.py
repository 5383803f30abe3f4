"""Figures for people to read, on a page or in a terminal. None always reads as unknown, never as 0."""

import math

NO_DATA = "no data"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float | None, decimals: int = 1) -> str:
    """Never rounds to 0% or 100% what is not exactly so."""
    if share is None:
        return NO_DATA
    step = 10.0**-decimals
    if 0 < share * 100 < step:
        return f"<{step:.{decimals}f}%"
    if 100 - step < share * 100 < 100:
        return f">{100 - step:.{decimals}f}%"
    return f"{share:.{decimals}%}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return NO_DATA
    if milliseconds < 10:
        return f"{milliseconds:.1f} ms"
    if milliseconds < 10_000:
        return f"{milliseconds:,.0f} ms"
    seconds = round(milliseconds / 1000)
    if seconds < 120:
        return f"{seconds} s"
    return f"{round(seconds / 60)} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:,.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def points(difference: float | None) -> str:
    """A difference between two shares."""
    return NO_DATA if difference is None else f"{difference * 100:+.1f} points".replace("-", "−")


def interval(bounds: tuple[float, float] | None) -> str:
    """Rounded outwards, so that it never looks tighter than it is."""
    if bounds is None:
        return ""
    low, high = bounds
    decimals = 1 if high - low < 0.1 else 0
    scale = 100 * 10**decimals
    low, high = math.floor(round(low * scale, 6)) / scale, math.ceil(round(high * scale, 6)) / scale
    return f"{low * 100:.{decimals}f}–{high:.{decimals}%}"
