"""The decisions behind a count on the threshold page."""

from typing import Any

import pandas as pd

from benchmarks.calibration.classes import automated_as
from benchmarks.calibration.effects import fates_of, is_automated_wrongly
from benchmarks.calibration.subject import Subject
from benchmarks.results.outcomes import labelled
from benchmarks.results.reading import note_look
from judgments.core.cases import Case
from judgments.core.errors import InputError
from judgments.core.thresholds import Thresholds

TITLES = {
    "right": "Handled rightly",
    "wrong": "Handled wrongly",
    "wrongly_approved": "Wrongly approved",
    "wrongly_blocked": "Wrongly blocked",
    "to_a_person": "Sent to a person",
    "picked": "Automated as “{}”",
    "picked_wrongly": "Wrongly automated as “{}”",
    "labelled": "Labelled “{}”",
    "missed": "Labelled “{}”, and automated as another class",
}


def counted_as(
    subject: Subject, thresholds: Thresholds, split: str | None, show: str, name: str
) -> pd.DataFrame:
    """`name` is the class, for the counts of the table by class."""
    note_look(subject.run, subject.at(thresholds, split))
    rows = labelled(subject.decisions(thresholds, split))
    is_picked, is_its, is_wrong = automated_as(rows) == name, rows["gold"] == name, is_automated_wrongly(rows)
    views: dict[str, Any] = {
        **fates_of(subject, rows),
        "picked": is_picked,
        "picked_wrongly": is_picked & is_wrong,
        "labelled": is_its,
        "missed": is_its & is_wrong,
    }
    if show not in views:
        raise InputError(f"Cannot show “{show}”. Choose one of {', '.join(views)}.")
    found: pd.DataFrame = rows[views[show]]
    return found


def with_cases(subject: Subject, rows: pd.DataFrame) -> list[tuple[Case, Any]]:
    """Each row after its case. `gold` is None where nobody could tell, and `decided` without a decision."""
    cases = subject.run.dataset.cases_at(rows["case"].tolist())
    shown = rows[["case", "gold", "decided", "automated"]].astype(object)
    return [(cases[row.case], row) for row in shown.where(shown.notna(), None).itertuples()]
