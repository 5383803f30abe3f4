"""What a list of cases holds, in a sentence."""

from typing import Any

import pandas as pd

from benchmarks.reports.case_filter import VIEWS, CaseFilter
from benchmarks.results.reading import Readout
from judgments.core.figures_as_text import counted
from judgments.core.workflows import MEASURE_TITLES

_WHEN = {
    "repeat": "when asked again",
    "order": "when the options were shuffled",
    "names": "when the options were renamed",
}


def title_of(readout: Readout, wanted: CaseFilter, items: pd.DataFrame, rows: Any) -> str:
    """Its first number is the count that opened the list. `items` and `rows` are those of `matching`."""
    backend = wanted.backend or readout.frames.default_backend
    if wanted.measure:
        titles = readout.run.definition.area.measure_titles | MEASURE_TITLES
        total, how = int(items["counted"].iloc[rows].sum()), "not " if wanted.rest else ""
        where = "" if total == len(rows) else f", in {counted(len(rows), 'decision')}"
        title, verb = titles.get(wanted.measure, wanted.measure), "is" if total == 1 else "are"
        return f"{total:,} {verb} {how}counted as “{title}” for {backend}{where}."
    if wanted.failure:
        return f"{counted(len(rows), 'decision')} of {backend} failed with {wanted.failure}."
    answers = f"{counted(len(rows), 'answer')} from {backend}"
    if wanted.flipped:
        when = _WHEN.get(wanted.flipped, wanted.flipped)
        return f"{answers} changed {when}. The list shows the first answer, and each case shows them all."
    if wanted.versus:
        other = f"{wanted.versus} in run {wanted.versus_run}" if wanted.versus_run else wanted.versus
        gaps = {"won": f"it got right and {other} did not", "lost": f"it did not get right and {other} did"}
        return f"{answers} that {gaps.get(wanted.gap, f'{other} decided differently')}."
    parts = {
        "{}": VIEWS.get(wanted.show, "").lower(),
        "labelled “{}”": wanted.gold,
        "answered “{}”": wanted.answer,
    }
    narrowed = ", ".join(words.format(value) for words, value in parts.items() if value)
    return f"{answers}: {narrowed}." if narrowed else f"{answers}."
