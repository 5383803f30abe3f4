"""Requirements on a report's figures, such as `jev.accuracy>=0.9`, for gating a CI job."""

import operator
import re
from dataclasses import dataclass
from typing import Any

import msgspec

from benchmarks.reports.documents import Report
from judgments.core.errors import InputError

OPERATORS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, ">": operator.gt, "<": operator.lt}
SHARES = ("accuracy", "coverage", "enforced_error")
_FORM = re.compile(
    r"(?P<path>[^<>=]+?)(?P<operator>[<>=]=|[<>])\s*(?P<bound>-?\d*\.?\d+(e-?\d+)?)\s*(?P<percent>%?)"
)


@dataclass(frozen=True)
class CheckedRequirement:
    requirement: str
    value: float | None
    met: bool


def check(report: Report, requirement: str) -> CheckedRequirement:
    """An unknown figure meets no requirement, and neither does an incomplete run."""
    if not (parts := _FORM.fullmatch(requirement.strip())):
        raise InputError(f"Cannot read the requirement “{requirement}”. Write it like jev.accuracy>=0.9.")
    path = parts["path"].strip()
    value = _look_up(msgspec.to_builtins(report.backends), path)
    bound = float(parts["bound"]) / (100 if parts["percent"] else 1)
    if bound > 1 and path.rpartition(".")[2] in SHARES:
        remedy = f"Write {bound / 100:g} or {bound:g}%."
        raise InputError(
            f"“{requirement}” compares a share, which lies between 0 and 1, with {bound:g}. {remedy}"
        )
    is_met = report.complete and value is not None and OPERATORS[parts["operator"]](value, bound)
    return CheckedRequirement(requirement, value, is_met)


def _look_up(figures: Any, path: str) -> float | None:
    """Names may hold dots themselves, so the longest that fits is taken."""
    if figures is None:
        return None
    names = list(figures) if isinstance(figures, dict) else []
    if path in names and isinstance(value := figures[path], int | float | None):
        return value
    if fitting := [name for name in names if path.startswith(f"{name}.")]:
        name = max(fitting, key=len)
        return _look_up(figures[name], path.removeprefix(f"{name}."))
    if path in names:
        raise InputError(f"“{path}” is not one number. Name a figure inside it, as in latency_ms.p95.")
    raise InputError(f"The report has no “{path}” there. It has: {', '.join(names) or 'nothing further'}.")
