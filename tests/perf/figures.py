"""A measured figure, and what it must reach."""

from dataclasses import asdict, dataclass

from rich.table import Table


@dataclass(frozen=True)
class Figure:
    work: str
    unit: str
    value: float
    # What it is held against: a peer, an ideal, or Evalsite itself at a smaller size.
    against: str = ""
    reference: float | None = None
    # The bounds on value / reference.
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self):
        return " | ".join(filter(None, self.cells()))

    @property
    def ratio(self):
        return self.value / self.reference if self.reference else None

    @property
    def must(self):
        if self.at_least:
            return f"≥ {self.at_least:.3g}×"
        return f"≤ {self.at_most:.3g}×" if self.at_most else ""

    @property
    def verdict(self):
        if not self.must:
            return ""
        if self.ratio is None:
            return "not measured"
        is_met = self.ratio >= self.at_least if self.at_least else self.ratio <= self.at_most
        return "met" if is_met else "MISSED"

    def cells(self):
        against = f"{self.against} {_amount(self.reference, self.unit)}" if self.reference else ""
        ratio = "" if self.ratio is None else f"{self.ratio:.3g}×"
        return self.work, _amount(self.value, self.unit), against, ratio, self.must, self.verdict

    def document(self):
        return asdict(self) | {"ratio": self.ratio, "verdict": self.verdict or None}


def quick(work, milliseconds):
    """For what a person does hundreds of times in a row, or what runs all the time."""
    return Figure(work, "ms", milliseconds, "limit", 50, at_most=1)


def table_of(figures):
    table = Table("Work", "Evalsite", "Against", "Ratio", "Must", "", box=None)
    for figure in figures:
        table.add_row(*figure.cells())
    return table


def _amount(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
