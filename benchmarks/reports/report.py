"""The report of a run: one plain document that pages, API, command and exports all draw from."""

from collections import Counter
from itertools import combinations
from typing import Any

from benchmarks.calibration.held_out import note_look
from benchmarks.reports import pairs
from benchmarks.reports.backend_figures import backend_figures, standing
from benchmarks.reports.figures import tally
from benchmarks.reports.frames import Frames, frames_of, remembered
from benchmarks.reports.outcomes import judged, thresholds_in_force
from benchmarks.reports.selection import Selection
from benchmarks.runs.models import Run
from benchmarks.runs.summary import summary_of
from judgments.core.errors import InputError

Report = dict[str, Any]

# A breakdown lists the largest; any other can still be selected by name.
MAX_SCENARIOS = 100


def report_of(run: Run, selection: Selection | None = None) -> Report:
    selection = selection or Selection()
    check_selection(run, selection)
    frames = frames_of(run)
    figures = figures_of(frames, selection)
    note_look(run, selection)
    stored = {backend.name: backend for backend in run.backends.all()}
    return {
        **summary_of(run),
        "selection": {"scenario": selection.scenario, "split": selection.split, "kind": selection.kind},
        "thresholds": thresholds_in_force(run, selection),
        "fallback": selection.kinds_in(run)[0].fallback,
        "options": run.settings,
        **figures,
        "backends": {
            name: each | standing(stored.get(name), each) for name, each in figures["backends"].items()
        },
    }


def check_selection(run: Run, selection: Selection) -> None:
    """Refuse a filter or a threshold that would be passed over in silence, or select nothing."""
    selection.thresholds.require_use(has_band=run.definition.area.has_band)
    selection.kinds_in(run)
    # An unfinished run may not have reached a scenario or a split yet.
    if run.is_complete and (selection.scenario or selection.split):
        frames = frames_of(run)
        _require_known(run, "scenario", selection.scenario, frames.scenarios)
        _require_known(run, "split", selection.split, frames.splits)


def largest_scenarios(frames: Frames) -> list[str]:
    sizes: Counter[str] = Counter()
    for results in frames.by_backend.values():
        sizes.update(tally(results.calls["scenario"]))
    return sorted(sorted(sizes, key=lambda name: (-sizes[name], name))[:MAX_SCENARIOS])


@remembered(keep=64)
def figures_of(frames: Frames, selection: Selection) -> Report:
    items = {name: judged(frames, name, selection) for name in frames.by_backend}
    scenarios = [] if selection.scenario else largest_scenarios(frames)
    answering = [name for name in items if pairs.has_answers(items[name])]
    matches = [pairs.match(a, items[a], b, items[b]) for a, b in combinations(answering, 2)]
    return {
        "backends": {name: backend_figures(frames, name, items[name], selection, scenarios) for name in items},
        "pairs": pairs.overall(matches),
        "pairs_by_scenario": pairs.by_scenario(matches, scenarios),
        "scenarios_left_out": len(frames.scenarios) - len(scenarios) if scenarios else 0,
    }


def _require_known(run: Run, what: str, value: str, known: list[str]) -> None:
    if value and value not in known:
        raise InputError(f"{run} has no {what} “{value}”. It has: {', '.join(known[:20]) or 'none'}.")
