"""How often the interval on a gap holds the true gap, and how often a winner is named where there is none."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from judgments.core.statistics.comparison import compare
from tests.simulations.tables import Cell, Table, at_most, near

GROUP_COUNTS = (5, 10, 20, 50)
EXPECTED_WIDTHS = (0.63, 0.37, 0.23, 0.13)


@dataclass(frozen=True)
class World:
    """`chances` gives, per group, the chance that a case differs and that A then has it right."""

    sizes: tuple[int, ...]
    chances: Callable
    gap: float
    expected_coverage: tuple[int, ...]

    def sample(self, random, count):
        groups = np.repeat(np.arange(count), random.choice(self.sizes, count))
        differs, favours_a = (
            random.random(len(groups)) < np.broadcast_to(chance, count)[groups]
            for chance in self.chances(random, count)
        )
        return differs & favours_a, differs & ~favours_a, groups


def leaning_groups(random, count):
    return 0.25, random.beta(1.4, 0.6, count)


def rare_differences(random, count):
    return 0.04, 0.9


def rare_lopsided_groups(random, count):
    lopsided = random.random(count) < 0.1
    return np.where(lopsided, 0.8, 0.04), np.where(lopsided, 1, 0.5)


WORLDS = {
    "Groups of 8 that lean their own way": World((8,), leaning_groups, 0.1, (100, 100, 99, 97)),
    "The same, of sizes 2 to 32": World((2, 4, 8, 32), leaning_groups, 0.1, (100, 100, 98, 97)),
    "Pairs that rarely differ": World((2,), rare_differences, 0.032, (100, 100, 100, 97)),
    "One group in ten is lopsided": World((8,), rare_lopsided_groups, 0.08, (100, 100, 92, 93)),
}


def measure(world, count, runs):
    """Coverage %, mean width, and % of winners once each group's sides are swapped at random."""
    random = np.random.default_rng(count)
    outcomes = []
    for _ in range(runs):
        a, b, groups = world.sample(random, count)
        low, high = compare(a, b, groups).interval
        swapped = (random.random(count) < 0.5)[groups]
        by_chance = compare(np.where(swapped, b, a), np.where(swapped, a, b), groups)
        outcomes.append((100 * (low <= world.gap <= high), high - low, 100 * (by_chance.winner is not None)))
    return np.mean(outcomes, axis=0)


def comparison_table(runs):
    table = Table("5/10/20/50 groups", ["Interval holds the gap %", "Mean width", "False winners %"])
    for name, world in WORLDS.items():
        held, widths, winners = np.transpose([measure(world, count, runs) for count in GROUP_COUNTS])
        table.rows[name] = [
            near(held, world.expected_coverage, 2),
            Cell(widths, places=2) if table.rows else near(widths, EXPECTED_WIDTHS, 0.02, places=2),
            at_most(winners, 6),
        ]
    return table
