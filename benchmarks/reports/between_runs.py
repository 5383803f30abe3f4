"""A new definition or model against the old: backends of two runs, on the items that they share."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from msgspec.structs import replace

from benchmarks.reports import pairs
from benchmarks.reports.documents import RunComparison
from benchmarks.reports.report import largest_scenarios
from benchmarks.results.frames import Frames, remembered
from benchmarks.results.loading import frames_of
from benchmarks.results.reading import Readout, read
from benchmarks.results.selection import Selection
from benchmarks.runs.matching import Matching
from benchmarks.runs.models import Run
from judgments.core.statistics.arrays import Integers


def compare_runs(
    run: Run, other: Run, selection: Selection, backend: str = "", versus: str = ""
) -> RunComparison:
    """`backend` of the run against `versus` of the other. Where one is not named, every model takes part.

    Each run is read at its own thresholds, unless the selection has some.
    """
    both = TwoRuns(read(run, selection), other)
    ours, silent = _taking_part(both.ours, backend)
    theirs, also_silent = _taking_part(both.theirs, versus)
    names = list(product(ours, theirs)) if backend or versus else _paired(ours, theirs)
    matches = [both.match(a, b) for a, b in names]
    scenarios = [] if selection.scenario else largest_scenarios(both.ours.frames)
    overall = zip(pairs.overall(matches), names, strict=True)
    return RunComparison(
        run=str(run.pk),
        versus_run=str(other.pk),
        complete=run.is_complete and other.is_complete,
        pairs=[replace(pair, backend=a, versus=b) for pair, (a, b) in overall],
        pairs_by_scenario=pairs.by_scenario(matches, scenarios),
        without_answers=silent + also_silent,
        other_label=max((matched.other_label for matched in matches), default=0),
    )


@dataclass(frozen=True)
class TwoRuns:
    ours: Readout
    other: Run

    @cached_property
    def theirs(self) -> Readout:
        """Our cases decide what is compared, so the other run need not know our scenarios or splits."""
        wanted = self.ours.selection
        split = wanted.split if wanted.split in frames_of(self.other).splits else ""
        kind = wanted.kind if any(wanted.kind == each.name for each in self.other.definition.area.kinds) else ""
        return read(self.other, Selection("", split, kind, wanted.thresholds, wanted.fallback))

    def match(self, backend: str, versus: str) -> pairs.Matched:
        a, b = self.ours.items(backend), self.theirs.items(versus)
        positions = _our_positions(self.ours.frames, self.other)[b["case"].to_numpy()]
        b = b.assign(case=positions)[positions >= 0]
        # An import calls its one question “answer”, whatever a live run calls it.
        parts = (
            ["case"]
            if _is_one_question(self.ours) and _is_one_question(self.theirs)
            else ["case", "kind", "key"]
        )
        names = _title(backend, self.ours), _title(versus, self.theirs)
        return pairs.match(names[0], _identified(a, parts), names[1], _identified(b, parts))


def _paired(ours: list[str], theirs: list[str]) -> list[tuple[str, str]]:
    """Namesakes are paired. One without a namesake meets those others that have none, or else all."""
    ours_alone, theirs_alone = [a for a in ours if a not in theirs], [b for b in theirs if b not in ours]
    rest = product(ours_alone or ours, theirs_alone or theirs) if ours_alone or theirs_alone else ()
    return [*((name, name) for name in ours if name in theirs), *rest]


def _taking_part(readout: Readout, chosen: str) -> tuple[list[str], list[str]]:
    """The backends that have answers, and the titles of those that have none."""
    names = [chosen] if chosen else readout.frames.models
    answering = [name for name in names if pairs.has_answers(readout.items(name))]
    return answering, [_title(name, readout) for name in names if name not in answering]


def _title(backend: str, readout: Readout) -> str:
    return f"{backend} in run {readout.run.pk}"


@remembered(keep=4)
def _our_positions(frames: Frames, other: Run) -> Integers:
    """For each case of the other run's dataset, where it lies in ours, or -1."""
    if frames.run.dataset_id == other.dataset_id:
        return np.arange(other.dataset.case_count)
    positions = np.full(other.dataset.case_count, -1)
    same = Matching.between(frames.run.dataset, other.dataset).same_cases()
    positions[list(same)] = list(same.values())
    return positions


def _is_one_question(readout: Readout) -> bool:
    return len(readout.kinds) == 1 and readout.run.definition.area.name in ("custom", "open-labels")


def _identified(items: pd.DataFrame, parts: list[str]) -> pd.DataFrame:
    identity = items[parts].astype({"case": np.int64})
    return items.assign(item=pd.util.hash_pandas_object(identity, index=False).to_numpy().view(np.int64))
