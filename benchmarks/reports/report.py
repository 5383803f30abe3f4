"""The report of a run: one plain document that pages, API, command and exports all draw from."""

from collections import Counter
from itertools import combinations
from typing import Any

from msgspec.structs import asdict

from benchmarks.reports import pairs
from benchmarks.reports.backend_figures import backend_figures, standing
from benchmarks.reports.figures import tally
from benchmarks.results.frames import Frames, remembered
from benchmarks.results.reading import Readout, check_selection, read
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from benchmarks.runs.summary import summary_of

Report = dict[str, Any]

# A breakdown lists the largest; any other can still be selected by name.
MAX_SCENARIOS = 100


def report_of(run: Run, selection: Selection | None = None) -> Report:
    selection = selection or Selection()
    check_selection(run, selection)
    readout = read(run, selection)
    figures = figures_of(readout)
    stored = {backend.name: backend for backend in run.backends.all()}
    return {
        **summary_of(run),
        "selection": {"scenario": selection.scenario, "split": selection.split, "kind": selection.kind},
        "thresholds": asdict(readout.thresholds_in_force()),
        "fallback": selection.kinds_in(run)[0].fallback,
        "options": run.settings,
        **figures,
        "backends": {
            name: each | standing(stored.get(name), each) for name, each in figures["backends"].items()
        },
    }


def largest_scenarios(frames: Frames) -> list[str]:
    sizes: Counter[str] = Counter()
    for results in frames.by_backend.values():
        sizes.update(tally(results.calls["scenario"]))
    return sorted(sorted(sizes, key=lambda name: (-sizes[name], name))[:MAX_SCENARIOS])


@remembered(keep=64)
def figures_of(readout: Readout) -> Report:
    frames, selection = readout.frames, readout.selection
    items = {name: readout.items(name) for name in frames.by_backend}
    scenarios = [] if selection.scenario else largest_scenarios(frames)
    answering = [name for name in items if pairs.has_answers(items[name])]
    matches = [pairs.match(a, items[a], b, items[b]) for a, b in combinations(answering, 2)]
    return {
        "backends": {name: backend_figures(readout, name, scenarios) for name in items},
        "pairs": pairs.overall(matches),
        "pairs_by_scenario": pairs.by_scenario(matches, scenarios),
        "scenarios_left_out": len(frames.scenarios) - len(scenarios) if scenarios else 0,
    }
