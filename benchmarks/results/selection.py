"""Which part of a run is being read, and under which thresholds. Filters live in the URL."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, get_args
from urllib.parse import urlencode

from django.urls import reverse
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
    thresholds: Thresholds = field(default_factory=Thresholds)
    # In place of the definition's own.
    fallback: Fallback | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "split", usual_spelling(self.split))

    @classmethod
    def from_query(cls, query: Mapping[str, Any]) -> Self:
        low, high = number_in(query, "low"), number_in(query, "high")
        if (low is None) != (high is None):
            raise InputError("A band needs both its cuts, low and high.")
        if (fallback := query.get("fallback") or None) not in (None, *get_args(Fallback)):
            raise InputError(Problem("It is one of deny, allow and escalate.", field="fallback"))
        band = None if low is None or high is None else (low, high)
        cuts = Thresholds.parse(number_in(query, "threshold"), band, number_in(query, "minimum"))
        return cls(
            scenario=query.get("scenario") or "",
            split=query.get("split") or "",
            kind=query.get("kind") or "",
            thresholds=cuts.with_classes(query.get("by_class")),
            fallback=fallback,
        )

    @property
    def policy_query(self) -> dict[str, Any]:
        parts = {**self.thresholds.cuts, "by_class": self.thresholds.classes_as_text, "fallback": self.fallback}
        return {name: str(value) for name, value in parts.items() if value is not None}

    def as_query(self, **more: Any) -> str:
        parts = {"scenario": self.scenario, "split": self.split, "kind": self.kind, **self.policy_query, **more}
        return urlencode({name: value for name, value in parts.items() if value not in ("", None)})

    def cases_url(self, run: Run, **filters: Any) -> str:
        """The page that lists the selected cases which match the filters."""
        return f"{reverse('run-cases', args=[run.pk])}?{self.as_query(**filters)}"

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
