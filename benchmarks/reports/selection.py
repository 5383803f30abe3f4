"""Which part of a run is being read, and under which thresholds. Filters live in the URL."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

from benchmarks.runs.models import Run
from judgments.core.errors import InputError, Problem
from judgments.core.items import Kind
from judgments.core.thresholds import Thresholds


@dataclass(frozen=True)
class Selection:
    """An empty part selects everything; an empty `kind`, the area's headline kinds."""

    scenario: str = ""
    split: str = ""
    kind: str = ""
    thresholds: Thresholds = Thresholds()  # noqa: RUF009

    @classmethod
    def from_query(cls, query: Mapping[str, Any]) -> Self:
        threshold, low, high = (_number(query, name) for name in ("threshold", "low", "high"))
        if (low is None) != (high is None):
            raise InputError("A band needs both its cuts, low and high.")
        band = None if low is None or high is None else (low, high)
        scenario, split, kind = (query.get(name) or "" for name in ("scenario", "split", "kind"))
        return cls(scenario, split, kind, Thresholds.parse(threshold, band))

    @property
    def threshold_query(self) -> dict[str, float | None]:
        cuts = self.thresholds
        if cuts.minimum is not None:
            return {"threshold": cuts.minimum}
        return {} if cuts.high is None else {"low": cuts.low, "high": cuts.high}

    def as_query(self, **more: Any) -> str:
        parts = {
            "scenario": self.scenario,
            "split": self.split,
            "kind": self.kind,
            **self.threshold_query,
            **more,
        }
        return urlencode({name: value for name, value in parts.items() if value != ""})

    def kinds_in(self, run: Run) -> list[Kind]:
        area = run.definition.area
        if not self.kind:
            return area.headline
        if chosen := [kind for kind in area.kinds if kind.name == self.kind]:
            return chosen
        names = ", ".join(kind.name for kind in area.kinds)
        raise InputError(f"{run} scores nothing called “{self.kind}”. It has: {names}.")

    def thresholds_in(self, run: Run) -> Thresholds:
        return self.thresholds.over(run.options.thresholds)


def _number(query: Mapping[str, Any], name: str) -> float | None:
    if (text := query.get(name)) in (None, ""):
        return None
    try:
        return float(str(text))
    except ValueError:
        raise InputError(Problem(f"“{text}” is not a number.", field=name)) from None
