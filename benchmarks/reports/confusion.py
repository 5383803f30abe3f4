"""Which labels a backend mixes up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.results.frames import remembered
from benchmarks.results.outcomes import NONE, labelled
from benchmarks.results.reading import Readout
from judgments.core.charts import Figure, axis, figure, label

# With more labels than this, the matrix shows those with the most mistakes until all are asked for.
READABLE_LABELS = 16
MAX_LABELS = 255
MIX_UPS_LISTED = 10
NO_ANSWER = "(no answer)"


@dataclass(frozen=True)
class MixUp:
    gold: str
    answer: str
    count: int
    of_gold: int
    href: str


@dataclass(frozen=True)
class Confusion:
    label_count: int
    shown_labels: int
    mix_ups: list[MixUp]
    chart: Figure


@remembered(keep=16)
def confusion(readout: Readout, backend: str, most_labels: int, with_links: bool) -> Confusion:
    items = labelled(readout.items(backend))
    names = items["gold"].cat.categories
    codes = pd.DataFrame({column: items[column].cat.codes for column in ("gold", "decided")})
    cells = codes.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    totals = np.bincount(codes["gold"], minlength=len(names))
    wrong = [(gold, answer, count) for (gold, answer), count in cells.items() if answer not in (gold, NONE)]
    used = sorted({code for cell in cells.index for code in cell} - {NONE})
    # Both ends of the most frequent mix-ups come first, so that these stay in view.
    shown = sorted(list(dict.fromkeys([code for *cell, _ in wrong for code in cell] + used))[:most_labels])

    def link(**filters: str) -> str:
        return readout.selection.cases_url(readout.run, backend=backend, **filters) if with_links else ""

    return Confusion(
        label_count=len(used),
        shown_labels=len(shown),
        mix_ups=[
            MixUp(names[g], names[a], count, int(totals[g]), link(gold=names[g], answer=names[a]))
            for g, a, count in wrong[:MIX_UPS_LISTED]
        ],
        chart=_matrix(link, cells.to_dict(), {code: names[code] for code in shown}, totals),
    )


def _matrix(
    link: Callable[..., str],
    counts: dict[tuple[int, int], int],
    shown: dict[int, str],
    totals: Any,
) -> Figure:
    rows = {code: name for code, name in shown.items() if totals[code]}
    columns = shown | ({NONE: NO_ANSWER} if any(answer == NONE for _, answer in counts) else {})
    if not rows:
        return figure([], empty="No labelled case has been answered.")
    is_small = len(shown) <= READABLE_LABELS

    def cell(gold: int, answer: int) -> dict[str, Any] | None:
        if (gold, answer) not in counts:
            return None
        which = {"show": "undecided"} if answer == NONE else {"answer": shown[answer]}
        address = link(gold=shown[gold], **which)
        return {"href": address, "gold": label(shown[gold]), "answer": label(columns[answer])}

    def shade(gold: int, answer: int) -> float | None:
        """Right answers are blue and the rest red, each by its share of the row, a rare one still visible."""
        count = counts.get((gold, answer))
        return count and (1 if gold == answer else -1) * (0.25 + 0.75 * float(count / totals[gold]))

    heatmap = {
        "type": "heatmap",
        "z": [[shade(gold, answer) for answer in columns] for gold in rows],
        "text": [[counts.get((gold, answer), "") for answer in columns] for gold in rows],
        "customdata": [[cell(gold, answer) for answer in columns] for gold in rows],
        "texttemplate": "%{text}" if is_small else "",
        "hovertemplate": "Label %{customdata.gold}<br>Answer %{customdata.answer}<br>%{text}<extra></extra>",
        "colorscale": [[0, "var(--series-1)"], [0.5, "var(--surface)"], [1, "var(--series-0)"]],
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "hoverongaps": False,
        "xgap": 1,
        "ygap": 1,
    }
    return figure(
        [heatmap],
        height=max(260, 190 + len(rows) * (24 if is_small else 13)),
        xaxis=_label_axis("Answer", list(columns.values()), is_small),
        yaxis=_label_axis("Label", list(rows.values()), is_small) | {"autorange": "reversed"},
    )


def _label_axis(title: str, names: list[str], is_small: bool) -> dict[str, Any]:
    return axis(
        title,
        tickvals=list(range(len(names))),
        ticktext=[label(name if len(name) <= 28 else f"{name[:27]}…") for name in names],
        tickfont={"size": 12 if is_small else 10},
        showgrid=False,
        zeroline=False,
    )
