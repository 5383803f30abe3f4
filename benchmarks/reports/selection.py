"""Which part of a run is being read, and under which thresholds. Filters live in the URL."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, get_args
from urllib.parse import urlencode

from msgspec.structs import replace

from benchmarks.datasets.splitting import usual_spelling
from benchmarks.runs.models import Run
from judgments.core.errors import InputError, Problem
from judgments.core.items import Kind
from judgments.core.thresholds import Fallback, Thresholds


@dataclass(frozen=True)
class Selection:
    """An empty part selects everything; an empty `kind`, the area's headline kinds."""

    scenario: str = ""
    split: str = ""
    kind: str = ""
    thresholds: Thresholds = Thresholds()  # noqa: RUF009
    # In place of the definition's own.
    fallback: Fallback | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "split", usual_spelling(self.split))

    @classmethod
    def from_query(cls, query: Mapping[str, Any]) -> Self:
        threshold, low, high, minimum = (
            number_in(query, name) for name in ("threshold", "low", "high", "minimum")
        )
        if (low is None) != (high is None):
            raise InputError("A band needs both its cuts, low and high.")
        if (fallback := query.get("fallback") or None) not in (None, *get_args(Fallback)):
            raise InputError(Problem("It is one of deny, allow and escalate.", field="fallback"))
        band = None if low is None or high is None else (low, high)
        scenario, split, kind = (query.get(name) or "" for name in ("scenario", "split", "kind"))
        return cls(scenario, split, kind, Thresholds.parse(threshold, band, minimum), fallback)

    @property
    def policy_query(self) -> dict[str, Any]:
        cuts = self.thresholds
        parts = {"low": cuts.low, "high": cuts.high, "minimum": cuts.minimum, "fallback": self.fallback}
        return {name: str(value) for name, value in parts.items() if value is not None}

    def as_query(self, **more: Any) -> str:
        parts = {"scenario": self.scenario, "split": self.split, "kind": self.kind, **self.policy_query, **more}
        return urlencode({name: value for name, value in parts.items() if value not in ("", None)})

    def kinds_in(self, run: Run, *, every_kind: bool = False) -> list[Kind]:
        area = run.definition.area
        if not self.kind:
            chosen = area.kinds if every_kind else area.headline
        elif not (chosen := [kind for kind in area.kinds if kind.name == self.kind]):
            names = ", ".join(kind.name for kind in area.kinds)
            raise InputError(f"{run} scores nothing called “{self.kind}”. It has: {names}.")
        return [replace(kind, fallback=self.fallback or kind.fallback) for kind in chosen]

    def thresholds_in(self, run: Run) -> Thresholds:
        return self.thresholds.over(run.options.thresholds)


def number_in(query: Mapping[str, Any], name: str) -> float | None:
    if (text := query.get(name)) in (None, ""):
        return None
    try:
        return float(str(text))
    except ValueError:
        raise InputError(Problem(f"“{text}” is not a number.", field=name)) from None
