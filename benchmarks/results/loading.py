"""From a run's sheets to its frames, which are kept in memory for as long as the run does not change."""

import threading
from collections.abc import Hashable, Iterable
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
from cachetools import LRUCache

from benchmarks.results.deriving import derive
from benchmarks.results.frames import Frames, Results, decision_numbers, where
from benchmarks.results.recipe import Recipe
from benchmarks.runs.models import Run, RunBackend, Sheet
from benchmarks.runs.records import rebuild_old_sheets
from benchmarks.runs.sheets import Tables
from judgments.core.backends.base import BackendSpec
from judgments.core.items import ItemStatus
from judgments.core.thresholds import Thresholds

RUNS_KEPT = 4
SHEETS_A_QUERY = 50

_loaded: LRUCache[Hashable, tuple[tuple[list[int], list[int]], Frames]] = LRUCache(RUNS_KEPT)
_lock = threading.RLock()


def frames_of(run: Run) -> Frames:
    backends, derived = list(run.backends.all()), list(run.derived_backends.all())
    stamp = ([backend.done for backend in backends], [each.pk for each in derived])
    if run.key not in _loaded:
        # Outside the lock, since a large run takes a while.
        rebuild_old_sheets(run)
    with _lock:
        loaded_at, frames = _loaded.get(run.key, (None, None))
        if frames is None or loaded_at != stamp:
            # Adding or removing a derived backend leaves the others as they were loaded.
            kept = frames.by_backend if frames and loaded_at and loaded_at[0] == stamp[0] else {}
            own = {backend.name: kept.get(backend.name) or _load(run, backend) for backend in backends}
            panels = {each.name: derive(each, run.definition.area, own) for each in derived}
            frames = Frames(run, own | panels, _chosen_thresholds(run, [each.recipe for each in derived]))
            _loaded[run.key] = (stamp, frames)
        return frames


def results_of(run: Run, spec: BackendSpec, sheets: Iterable[Iterable[bytes]]) -> Results:
    calls, items, measures = map(_frame, Tables.joined(map(Tables.decode, sheets)))
    yes_and_no = {label for kind in run.definition.area.kinds for label in (kind.yes, kind.no)}
    labels = sorted({*items["gold"].cat.categories, *items["answer"].cat.categories, *yes_and_no})
    for column in ("gold", "answer"):
        items[column] = items[column].cat.set_categories(labels)
    items["status"] = items["status"].cat.set_categories([status.value for status in ItemStatus])
    as_written = run.options.repeats
    return Results(
        spec,
        calls,
        where(items, items["repeat"] < as_written),
        where(measures, measures["repeat"] < as_written),
        items[items["repeat"] >= as_written],
    )


def _chosen_thresholds(run: Run, recipes: list[Recipe]) -> set[Thresholds]:
    used = {seat.thresholds.over(recipe.thresholds) for recipe in recipes for seat in recipe.seats}
    return {cuts for cuts in used if cuts.over(run.options.thresholds) != run.options.thresholds}


def _load(run: Run, backend: RunBackend) -> Results:
    # Asked for by id, a few at a time: to order them itself, SQLite would copy every sheet.
    ids = list(backend.batch_set.order_by("pk").values_list("pk", flat=True))
    pages = (ids[first : first + SHEETS_A_QUERY] for first in range(0, len(ids), SHEETS_A_QUERY))
    sheets = (Sheet.objects.filter(pk__in=page).values_list(*Tables._fields) for page in pages)
    return results_of(run, backend.spec, chain.from_iterable(sheets))


def _frame(table: pa.Table) -> pd.DataFrame:
    frame = table.to_pandas(split_blocks=True, use_threads=False)
    numbers = decision_numbers(frame)
    if (numbers[:-1] <= numbers[1:]).all():
        return frame
    return frame.take(np.argsort(numbers, kind="stable")).reset_index(drop=True)
