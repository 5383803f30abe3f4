"""How each class fares under a setting. A promise for all cases together can hide a bad one."""

import pandas as pd

from benchmarks.calibration.documents import ClassFigures
from benchmarks.calibration.effects import errors_by, is_automated_wrongly
from benchmarks.calibration.subject import Subject
from benchmarks.results.outcomes import labelled
from judgments.core.statistics.rates import rate
from judgments.core.thresholds import Thresholds


def class_figures(subject: Subject, thresholds: Thresholds) -> list[ClassFigures]:
    """On the choosing split. Those whose error when picked is most surely high come first."""
    rows = labelled(subject.decisions(thresholds))
    rows = rows.assign(is_wrong=is_automated_wrongly(rows))
    picked, missed = errors_by(rows, automated_as(rows)), errors_by(rows, rows["gold"])
    table = [
        ClassFigures(name, picked.get(name, rate(0, 0)), missed.get(name, rate(0, 0)))
        for name in sorted({*picked, *missed})
    ]
    return sorted(table, key=_how_surely_bad, reverse=True)


def _how_surely_bad(figures: ClassFigures) -> tuple[float, int]:
    error = figures.error_when_picked
    return error.interval[0] if error.interval else 0, error.n


def automated_as(rows: pd.DataFrame) -> pd.Series:
    """The class that the application acts on, where it does."""
    return rows["decided"].where(rows["automated"])
