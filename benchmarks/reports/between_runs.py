"""A new definition or model against the old: backends of two runs, on the items that they share."""

from itertools import product
from typing import Any

from benchmarks.calibration.held_out import note_look
from benchmarks.reports import pairs
from benchmarks.reports.frames import frames_of
from benchmarks.reports.outcomes import judged
from benchmarks.reports.report import largest_scenarios
from benchmarks.reports.selection import Selection
from benchmarks.runs.models import Run


def compare_runs(run: Run, other: Run, selection: Selection) -> dict[str, Any]:
    """Models of the same name are paired; where no name is shared, each is paired with each.

    Each run is read at its own thresholds, unless the selection has some.
    """
    ours, theirs = _answering_models(run, selection), _answering_models(other, selection)
    names = [(name, name) for name in ours if name in theirs] or list(product(ours, theirs))
    matches = [
        pairs.match(f"{a} in run {run.pk}", ours[a], f"{b} in run {other.pk}", theirs[b]) for a, b in names
    ]
    scenarios = [] if selection.scenario else largest_scenarios(frames_of(run))
    return {
        "run": str(run.pk),
        "versus_run": str(other.pk),
        "complete": run.is_complete and other.is_complete,
        "pairs": [
            pair | {"backend": a, "versus": b}
            for pair, (a, b) in zip(pairs.overall(matches), names, strict=True)
        ],
        "pairs_by_scenario": pairs.by_scenario(matches, scenarios),
    }


def _answering_models(run: Run, selection: Selection) -> dict[str, Any]:
    note_look(run, selection)
    frames = frames_of(run)
    items = {name: judged(frames, name, selection) for name in frames.models}
    return {name: own for name, own in items.items() if pairs.has_answers(own)}
