"""The report of a run: one document that pages, API, command and exports all draw from."""

from collections import Counter
from itertools import combinations

from msgspec.structs import asdict

from benchmarks.labelling.models import unsampled_in
from benchmarks.reports import pairs
from benchmarks.reports.backend_figures import backend_figures, with_progress
from benchmarks.reports.documents import BackendFigures, Pair, Report
from benchmarks.results.figures import tally
from benchmarks.results.frames import Frames, remembered
from benchmarks.results.reading import Readout, check_selection, read
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from benchmarks.runs.summary import summary_of

# A breakdown lists the largest; any other can still be selected by name.
MAX_SCENARIOS = 100


def report_of(run: Run, selection: Selection | None = None) -> Report:
    selection = selection or Selection()
    check_selection(run, selection)
    readout = read(run, selection)
    backends, overall, by_scenario, left_out = _figures(readout)
    stored = {each.name: with_progress(backends[each.name], each) for each in run.backends.all()}
    return Report(
        **asdict(summary_of(run)),
        selection={"scenario": selection.scenario, "split": selection.split, "kind": selection.kind},
        thresholds=readout.thresholds_in_force().cuts,
        fallback=readout.kinds[0].fallback,
        options=run.options,
        backends=backends | stored,
        pairs=overall,
        pairs_by_scenario=by_scenario,
        scenarios_left_out=left_out,
        reuse=run.lineage,
        unsampled=unsampled_in(run.dataset),
    )


def largest_scenarios(frames: Frames) -> list[str]:
    sizes: Counter[str] = Counter()
    for results in frames.by_backend.values():
        sizes.update(tally(results.calls["scenario"]))
    return sorted(sorted(sizes, key=lambda name: (-sizes[name], name))[:MAX_SCENARIOS])


@remembered(keep=64)
def _figures(readout: Readout) -> tuple[dict[str, BackendFigures], list[Pair], list[Pair], int]:
    frames, selection = readout.frames, readout.selection
    items = {name: readout.items(name) for name in frames.by_backend}
    scenarios = [] if selection.scenario else largest_scenarios(frames)
    answering = [name for name in items if pairs.has_answers(items[name])]
    matches = [pairs.match(a, items[a], b, items[b]) for a, b in combinations(answering, 2)]
    return (
        {name: backend_figures(readout, name, scenarios) for name in items},
        pairs.overall(matches),
        pairs.by_scenario(matches, scenarios),
        len(frames.scenarios) - len(scenarios) if scenarios else 0,
    )
