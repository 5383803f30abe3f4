"""A run's sheets as data frames, kept in memory for as long as the run does not change."""

import functools
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from cachetools import LRUCache

from benchmarks.reports.selection import Selection
from benchmarks.runs.models import Run, RunBackend, Sheet
from benchmarks.runs.sheets import Tables
from judgments.core.backends.base import BackendSpec
from judgments.core.items import ItemStatus

Result = TypeVar("Result")

RUNS_KEPT = 4


@dataclass(frozen=True, eq=False)
class Results:
    """One backend's decisions, in case order. The columns are those of `benchmarks.runs.sheets`.

    Text columns are categorical, and `gold` and `answer` share their categories.
    """

    spec: BackendSpec
    calls: pd.DataFrame
    items: pd.DataFrame
    measures: pd.DataFrame
    # The items of passes with shuffled or renamed options, which count towards stability alone.
    permuted: pd.DataFrame

    def within(self, selection: Selection) -> "Results":
        frames = (self.calls, self.items, self.measures, self.permuted)
        return Results(self.spec, *(_within(frame, selection) for frame in frames))


@dataclass(frozen=True, eq=False)
class Frames:
    run: Run
    by_backend: dict[str, Results]
    remembered: dict[Hashable, LRUCache[Hashable, Any]] = field(default_factory=dict)

    @functools.cached_property
    def scenarios(self) -> list[str]:
        return self._values("scenario")

    @functools.cached_property
    def splits(self) -> list[str]:
        return self._values("split")

    @property
    def models(self) -> list[str]:
        """Every backend but the baseline."""
        return [name for name, results in self.by_backend.items() if not results.spec.is_baseline]

    @property
    def default_backend(self) -> str:
        return (self.models or list(self.by_backend))[0]

    def series(self, backend: str) -> int:
        """The backend's colour, the same on every chart."""
        return list(self.by_backend).index(backend)

    def _values(self, column: str) -> list[str]:
        return sorted(
            {value for each in self.by_backend.values() for value in each.calls[column].cat.categories}
        )


_loaded: LRUCache[Hashable, tuple[tuple[list[int], list[int]], Frames]] = LRUCache(RUNS_KEPT)
_lock = threading.RLock()


def frames_of(run: Run) -> Frames:
    # Deriving applies thresholds, and the module that does so imports this one.
    from benchmarks.panels.deriving import derive

    backends, derived = list(run.backends.all()), list(run.derived_backends.all())
    stamp = ([backend.done for backend in backends], [each.pk for each in derived])
    with _lock:
        loaded_at, frames = _loaded.get(run.key, (None, None))
        if frames is None or loaded_at != stamp:
            # Adding or removing a derived backend leaves the others as they were loaded.
            kept = frames.by_backend if frames and loaded_at and loaded_at[0] == stamp[0] else {}
            own = {backend.name: kept.get(backend.name) or _load(run, backend) for backend in backends}
            kinds = run.definition.area.kinds
            frames = Frames(run, own | {each.name: derive(each, kinds, own) for each in derived})
            _loaded[run.key] = (stamp, frames)
        return frames


def remembered(keep: int) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Keeps the last results of a function of `(frames, *hashable)` with its frames. Never change them."""

    def decorate(compute: Callable[..., Result]) -> Callable[..., Result]:
        @functools.wraps(compute)
        def recall(frames: Frames, *args: Hashable) -> Result:
            with _lock:
                results = frames.remembered.setdefault(compute, LRUCache(keep))
                result: Result | None = results.get(args)
            if result is None:
                result = compute(frames, *args)
                with _lock:
                    results[args] = result
            return result

        return recall

    return decorate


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
        _where(items, items["repeat"] < as_written),
        _where(measures, measures["repeat"] < as_written),
        items[items["repeat"] >= as_written],
    )


def decision_numbers(frame: pd.DataFrame) -> Any:
    """For each row, a number that stands for its case and pass."""
    return frame["case"].to_numpy(np.int64) << 32 | frame["repeat"].to_numpy(np.int64)


def item_numbers(items: pd.DataFrame) -> Any:
    """Likewise for its item and pass. `item` is a 64-bit hash, so adding the repeat leaves it as unique."""
    return items["item"].to_numpy() + items["repeat"].to_numpy()


def _load(run: Run, backend: RunBackend) -> Results:
    sheets = Sheet.objects.filter(batch__backend=backend).values_list(*Tables._fields)
    return results_of(run, backend.spec, sheets.iterator(chunk_size=50))


def _frame(table: pa.Table) -> pd.DataFrame:
    frame = table.to_pandas(split_blocks=True)
    numbers = decision_numbers(frame)
    if (numbers[:-1] <= numbers[1:]).all():
        return frame
    return frame.take(np.argsort(numbers, kind="stable")).reset_index(drop=True)


def _within(frame: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    for column, value in (("scenario", selection.scenario), ("split", selection.split)):
        if value:
            frame = frame[frame[column] == value]
    return frame


def _where(frame: pd.DataFrame, keep: pd.Series) -> pd.DataFrame:
    return frame if keep.all() else frame[keep]
