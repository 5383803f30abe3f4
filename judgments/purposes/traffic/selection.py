"""The part of a purpose's traffic that is being looked at. Stand-in records are never mixed with real ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from judgments.purposes.gate.pool import served_by
from judgments.purposes.models import Cohort, Purpose
from judgments.purposes.totals import Figures


@dataclass(frozen=True)
class Selection:
    purpose: Purpose
    cohorts: list[Cohort]
    # What kind of stand-in the records are, such as "synthetic"; empty for real traffic.
    stand_in: str
    # How many records the other side holds: stand-ins beside real traffic, or the reverse.
    left_out: int
    versions: list[str]
    models: list[str]

    @classmethod
    def of(cls, purpose: Purpose, filters: Mapping[str, Any] | None = None) -> Self:
        """Filters are `version`, `model` and `stand_in`."""
        filters, everything = filters or {}, [each for each in purpose.cohorts.all() if each.totals != "{}"]
        wants_stand_ins = bool(filters.get("stand_in")) or all(cohort.stand_in for cohort in everything)
        side = [cohort for cohort in everything if bool(cohort.stand_in) == wants_stand_ins]
        other_side = [cohort for cohort in everything if bool(cohort.stand_in) != wants_stand_ins]
        version, model = filters.get("version"), filters.get("model")
        cohorts = [cohort for cohort in side if not version or cohort.version == version]
        if model:
            served = {cohort.version for cohort in cohorts if cohort.model == model}
            cohorts = served_by(model, [cohort for cohort in cohorts if cohort.version in served])
        return cls(
            purpose,
            cohorts,
            stand_in=" and ".join(sorted({cohort.stand_in for cohort in side})),
            left_out=Figures.of(other_side).counts["records"],
            versions=sorted({cohort.version for cohort in side}),
            models=sorted({cohort.model for cohort in side} - {""}),
        )
