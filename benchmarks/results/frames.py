"""A run's answers as data frames."""

import functools
import inspect
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd
from cachetools import LRUCache

from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.backends.base import TRAINED, BackendSpec
from judgments.core.errors import InputError
from judgments.core.thresholds import Thresholds

Function = TypeVar("Function", bound=Callable[..., Any])
# A frame, or its columns as arrays, which are far quicker to take many small parts of.
Columns: TypeAlias = pd.DataFrame | Mapping[str, Any]

_lock = threading.Lock()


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
    # Those that were chosen for members of panels and cascades, where they differ from the run's.
    panel_thresholds: set[Thresholds]
    cache: dict[Hashable, LRUCache[Hashable, Any]] = field(default_factory=dict)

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
        """One that has learnt from these labels is the likeliest to be certified."""
        trained = [name for name, each in self.by_backend.items() if each.spec.protocol == TRAINED]
        return (trained or self.models or list(self.by_backend))[0]

    @functools.cached_property
    def has_stated_answers(self) -> bool:
        """Whether a recorded yes or no came with a score in place of P(yes)."""
        recorded = (each.items for each in self.by_backend.values() if each.spec.protocol == "recorded")
        return any((items["score"].notna() & items["probability"].isna()).any() for items in recorded)

    def results(self, backend: str) -> Results:
        if backend not in self.by_backend:
            raise InputError(f"{self.run} has no backend “{backend}”. It has: {', '.join(self.by_backend)}.")
        return self.by_backend[backend]

    def series(self, backend: str) -> int:
        """The backend's colour, the same on every chart."""
        return list(self.by_backend).index(backend)

    def _values(self, column: str) -> list[str]:
        return sorted(
            {value for each in self.by_backend.values() for value in each.calls[column].cat.categories}
        )


def remembered(keep: int) -> Callable[[Function], Function]:
    """Caches a function with the frames that it reads. Never change its results.

    Its first argument is the frames, or a part of them that has `frames` and a `cache_key`.
    """

    def decorate(compute: Function) -> Function:
        signature = inspect.signature(compute)

        @functools.wraps(compute)
        def recall(source: Any, *args: Hashable) -> Any:
            call = signature.bind(source, *args)
            call.apply_defaults()
            frames, part = (source, None) if isinstance(source, Frames) else (source.frames, source.cache_key)
            key = (part, *call.args[1:])
            with _lock:
                results = frames.cache.setdefault(compute, LRUCache(keep))
                result = results.get(key)
            if result is None:
                result = compute(source, *args)
                with _lock:
                    results[key] = result
            return result

        return cast(Function, recall)

    return decorate


def decision_numbers(frame: pd.DataFrame) -> Any:
    """For each row, a number that stands for its case and pass."""
    return frame["case"].to_numpy(np.int64) << 32 | frame["repeat"].to_numpy(np.int64)


def item_numbers(items: pd.DataFrame) -> Any:
    """For each row, a number that stands for its item and pass. `item` is a 64-bit hash, so sums stay apart."""
    return items["item"].to_numpy() + items["repeat"].to_numpy()


def _within(frame: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    for column, value in (("scenario", selection.scenario), ("split", selection.split)):
        if value:
            frame = frame[frame[column] == value]
    return frame


def where(frame: pd.DataFrame, keep: Any) -> pd.DataFrame:
    return frame if keep.all() else frame[keep]


def arrays_of(frame: pd.DataFrame, names: Iterable[str]) -> dict[str, Any]:
    return {name: frame[name].to_numpy() for name in names}


def part_of(arrays: Mapping[str, Any], rows: Any) -> dict[str, Any]:
    return {name: column[rows] for name, column in arrays.items()}
