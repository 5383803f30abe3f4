"""Whether a backend's probabilities can be taken at their word."""

from dataclasses import asdict

import msgspec

from benchmarks.calibration.documents import ReliabilityFigures
from benchmarks.calibration.subject import Subject
from benchmarks.results.figures import score_figures
from benchmarks.results.frames import remembered
from benchmarks.results.outcomes import scored
from judgments.core.charts import DIAGONAL, SHARE_AXIS, Figure, axis, colour, figure, label
from judgments.core.statistics.calibration import Reliability, calibration, reliability


@remembered(keep=16)
def reliability_of(subject: Subject, of_yes: bool) -> ReliabilityFigures:
    """Of the answer given being right or, with `of_yes`, of P(yes) against gold being yes."""
    items = subject.items
    scores, outcomes, groups = scored(items)
    if of_yes:
        answered = items[items["probability"].notna()]
        scores, groups = answered["probability"].to_numpy(), answered["group"].to_numpy()
        outcomes = (answered["gold"] == subject.kind.yes).to_numpy()
    diagram = reliability(scores, outcomes, groups)
    assert diagram is not None
    return ReliabilityFigures(
        **msgspec.structs.asdict(score_figures(items)) | asdict(calibration(scores, outcomes)),
        labelled=len(items),
        of="yes" if of_yes else "answer",
        ece_noise_floor=asdict(diagram.noise_floor),
        chart=_chart(diagram, subject, of_yes),
    )


def _chart(diagram: Reliability, subject: Subject, of_yes: bool) -> Figure:
    band, bins = diagram.band, len(diagram.histogram)
    chance = {
        "name": "A perfectly calibrated backend, 9 times in 10",
        "x": band.scores + band.scores[::-1],
        "y": band.high + band.low[::-1],
        "fill": "toself",
        "fillcolor": "var(--line)",
        "opacity": 0.6,
        "mode": "none",
        "hoverinfo": "skip",
    }
    observed = {
        "name": label(subject.backend),
        "x": diagram.scores,
        "y": diagram.observed,
        "mode": "lines+markers",
        "marker": {"size": 4},
        "line": {"color": colour(subject.frames.series(subject.backend)), "width": 2},
        "hovertemplate": "States %{x:.0%}, happens %{y:.0%}",
    }
    histogram = {
        "type": "bar",
        "x": [(place + 0.5) / bins for place in range(bins)],
        "y": diagram.histogram,
        "yaxis": "y2",
        "showlegend": False,
        "marker": {"color": "var(--muted)"},
        "hovertemplate": "%{y:,} answers<extra></extra>",
    }
    return figure(
        [chance, observed, histogram],
        height=400,
        shapes=[DIAGONAL],
        xaxis=axis(
            "Stated P(yes)" if of_yes else "Stated probability of the answer", anchor="y2", **SHARE_AXIS
        ),
        yaxis=axis(
            "The label was yes" if of_yes else "It was right",
            tickformat=".0%",
            range=[-0.02, 1.02],
            domain=[0.2, 1],
        ),
        yaxis2=axis("Answers", domain=[0, 0.14], nticks=2),
    )
