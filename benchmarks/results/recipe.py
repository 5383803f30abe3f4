"""How a derived backend is made from a run's own."""

from typing import Literal

import msgspec

from judgments.core.errors import InputError
from judgments.core.items import Kind
from judgments.core.requirements.panels import CASCADE, MAX_SEATS, RULE_TITLES, Panel
from judgments.core.thresholds import Thresholds


class Seat(msgspec.Struct, frozen=True):
    backend: str
    # Where this member answers; elsewhere it is unsure. A part that is None is the recipe's.
    thresholds: Thresholds = Thresholds()
    weight: float = 1

    @classmethod
    def of(
        cls,
        backend: str,
        low: float | None = None,
        high: float | None = None,
        minimum: float | None = None,
        weight: float | None = None,
    ) -> "Seat":
        if (low is None) != (high is None):
            raise InputError(f"The band of {backend} needs both its cuts.")
        band = Thresholds.parse(band=None if low is None or high is None else (low, high))
        cuts = Thresholds(band.low, band.high, Thresholds.parse(minimum).minimum)
        return cls(backend, cuts, 1 if weight is None else weight)


class Recipe(msgspec.Struct, frozen=True):
    rule: str
    seats: list[Seat]
    # The thresholds in force when it was added. Moving a report's threshold does not change them.
    thresholds: Thresholds = Thresholds()
    on_error: Literal["propagate", "abstain"] = "propagate"

    @property
    def members(self) -> list[str]:
        return [seat.backend for seat in self.seats]

    @property
    def panel(self) -> Panel | None:
        """None for a cascade."""
        if self.rule == CASCADE:
            return None
        weights = [seat.weight for seat in self.seats]
        return msgspec.convert({"rule": self.rule, "weights": weights, "on_error": self.on_error}, Panel)

    def check(self, backends: list[str], kinds: list[Kind]) -> None:
        if self.rule not in RULE_TITLES:
            raise InputError(f"There is no rule “{self.rule}”. Choose one of {', '.join(RULE_TITLES)}.")
        if unknown := [name for name in self.members if name not in backends]:
            raise InputError(f"“{unknown[0]}” is not one of the run's own backends: {', '.join(backends)}.")
        if not 2 <= len(set(self.members)) == len(self.members) <= MAX_SEATS:
            raise InputError(f"Choose from two to {MAX_SEATS} different members.")
        for seat in self.seats:
            if seat.thresholds.high is not None and not has_band(kinds):
                raise InputError(f"No question here is yes/no. Give {seat.backend} a minimum, not a band.")
            if seat.thresholds.minimum is not None and not has_minimum(kinds):
                raise InputError(f"Every question here is yes/no. Give {seat.backend} a band, not a minimum.")
        Panel("weighted", tuple(seat.weight for seat in self.seats)).check(len(self.seats))

    def __str__(self) -> str:
        seats = [self._described(seat) for seat in self.seats]
        if self.rule == CASCADE:
            return f"a cascade of {' then '.join(seats)}"
        failures = ", leaving out failed calls" if self.on_error == "abstain" else ""
        return f"a panel of {', '.join(seats)} by the {self.rule} rule{failures}"

    def _described(self, seat: Seat) -> str:
        cuts = seat.thresholds.over(self.thresholds)
        parts = {
            f"cut at {cuts.high}": cuts.high is not None and cuts.low == cuts.high,
            f"unsure from {cuts.low} to {cuts.high}": cuts.low != cuts.high,
            f"unsure below a score of {cuts.minimum}": cuts.minimum,
            f"weight {seat.weight:g}": self.rule == "weighted",
        }
        details = ", ".join(text for text, applies in parts.items() if applies)
        return f"{seat.backend} ({details})" if details else seat.backend


def has_band(kinds: list[Kind]) -> bool:
    return any(kind.has_band for kind in kinds)


def has_minimum(kinds: list[Kind]) -> bool:
    return not all(kind.is_yes_no for kind in kinds)
