"""A new definition or model against the old: backends of two runs, on the items that they share."""

from itertools import product

import pandas as pd
from msgspec.structs import replace

from benchmarks.reports import pairs
from benchmarks.reports.documents import RunComparison
from benchmarks.reports.report import largest_scenarios
from benchmarks.results.reading import Readout, read
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run


def compare_runs(run: Run, other: Run, selection: Selection) -> RunComparison:
    """Models of the same name are paired; where no name is shared, each is paired with each.

    Each run is read at its own thresholds, unless the selection has some.
    """
    readout = read(run, selection)
    ours, theirs = _answering_models(readout), _answering_models(read(other, selection))
    names = [(name, name) for name in ours if name in theirs] or list(product(ours, theirs))
    matches = [
        pairs.match(f"{a} in run {run.pk}", ours[a], f"{b} in run {other.pk}", theirs[b]) for a, b in names
    ]
    scenarios = [] if selection.scenario else largest_scenarios(readout.frames)
    overall = zip(pairs.overall(matches), names, strict=True)
    return RunComparison(
        run=str(run.pk),
        versus_run=str(other.pk),
        complete=run.is_complete and other.is_complete,
        pairs=[replace(pair, backend=a, versus=b) for pair, (a, b) in overall],
        pairs_by_scenario=pairs.by_scenario(matches, scenarios),
    )


def _answering_models(readout: Readout) -> dict[str, pd.DataFrame]:
    items = {name: readout.items(name) for name in readout.frames.models}
    return {name: own for name, own in items.items() if pairs.has_answers(own)}
