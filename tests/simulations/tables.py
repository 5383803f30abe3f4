"""Measured figures beside the range that each must fall in."""

from dataclasses import dataclass, field


@dataclass
class Cell:
    """A cell with no `accepted` range is there for contrast."""

    values: list[float]
    accepted: list[tuple[float, float]] | None = None
    places: int = 0

    def missed(self):
        if self.accepted is None:
            return False
        pairs = zip(self.values, self.accepted, strict=True)
        return not all(low <= value <= high for value, (low, high) in pairs)

    def __str__(self):
        text = "/".join(f"{value:.{self.places}f}" for value in self.values)
        return f"{text} MISSED" if self.missed() else text


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: dict[str, list[Cell]] = field(default_factory=dict)

    def misses(self):
        return [f"{self.title}: {name}" for name, cells in self.rows.items() if any(map(Cell.missed, cells))]

    def __str__(self):
        lines = [[self.title, *self.columns], ["---"] * (len(self.columns) + 1)]
        lines += [[name, *map(str, cells)] for name, cells in self.rows.items()]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def near(values, expected, tolerance, places=0):
    return Cell(list(values), [(each - tolerance, each + tolerance) for each in expected], places)


def at_most(values, limit):
    return Cell(list(values), [(0, limit)] * len(values), places=1)
