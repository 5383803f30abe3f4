"""Labels drawn by score: how much they certify, and how often wrongly.

`python -m tests.simulations.walks [ANSWERS.csv LIMIT]` prints the table, or that of a file with the columns
gold, pick and score.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from judgments.core.statistics.walk import Cases, Walk, delta_of_try
from tests.simulations.tables import Cell, Table, at_most

CASES = 4000
BUDGETS = (300, 1000)
COLUMNS = ["Certified with 300/1,000 labels, %", "Wrongly, on these cases/on traffic, %"]

# The chance of a mistake, by the share of cases that have a higher score.
SHAPES = {
    "Strong model": lambda rank: 0.4 * rank**5,
    "Weak model": lambda rank: 0.6 * rank,
    "2% at every score": lambda rank: np.full_like(rank, 0.02),
    "5.1% at every score": lambda rank: np.full_like(rank, 0.051),
    "Clean, then just over the limit": lambda rank: np.where(
        rank < 0.1, 0, np.where(rank < 0.125, 0.26, 0.052)
    ),
    "Sure and wrong": lambda rank: np.where(rank < 0.02, 0.5, 0.01),
}


def unrelated(scores):
    every = np.arange(len(scores))
    return Cases(scores, np.zeros(len(scores), dtype=int), every, every)


def walked(cases, is_wrong, limit, seed):
    """Each step that passes with every label at hand, and how many labels it has taken by then."""
    walk, labels = Walk(cases, limit, delta_of_try(1), seed), is_wrong.astype(int)
    is_asked = np.zeros(len(labels), dtype=bool)
    for step in walk.steps:
        trial = walk.trial(step, labels)
        if not trial.has_passed:
            return
        is_asked[cases.inputs[step.draws[: trial.draws]]] = True
        yield step, is_asked.sum()


def measured(draw, runs, limit=0.05):
    """`draw(random)` gives cases, their mistakes, and the true error at a threshold.

    A run is wrong if any step that it ever passes is, however long one goes on.
    """
    shares, wrong = np.zeros((runs, len(BUDGETS))), np.zeros((runs, 2))
    for run in range(runs):
        cases, is_wrong, true_error = draw(np.random.default_rng([1, run]))
        for step, labels in walked(cases, is_wrong, limit, seed=run):
            shares[run, labels <= np.array(BUDGETS)] = step.size / len(is_wrong)
            wrong[run] += [is_wrong[step.draws].mean() > limit, true_error(step.threshold) > limit]
    return [Cell(list(100 * shares.mean(axis=0)), places=1), at_most(100 * (wrong > 0).mean(axis=0), 5)]


def shaped(chance):
    ranks = (np.arange(10_000) + 0.5) / 10_000
    errors = np.cumsum(chance(ranks)) / np.arange(1, 10_001)

    def draw(random):
        rank = random.random(CASES)
        is_wrong = random.random(CASES) < chance(rank)
        return unrelated(1 - rank), is_wrong, lambda cut: np.interp(1 - cut, ranks, errors)

    return draw


def grouped(sizes, chances):
    """A group is right or wrong as a whole, by a chance that goes with its size."""
    sizes, chances = np.array(sizes), np.array(chances)

    def draw(random):
        kinds = random.integers(len(sizes), size=int(CASES / sizes.mean()))
        groups = np.repeat(np.arange(len(kinds)), sizes[kinds])
        is_wrong = (random.random(len(kinds)) < chances[kinds])[groups]
        cases = Cases(random.random(len(kinds))[groups], np.zeros_like(groups), np.arange(len(groups)), groups)
        return cases, is_wrong, lambda cut: sizes @ chances / sizes.sum()

    return draw


def of_answers(scores, is_wrong):
    def draw(random):
        return unrelated(scores), is_wrong, lambda cut: is_wrong[scores >= cut].mean()

    return draw


def walk_table(runs):
    draws = {name: shaped(chance) for name, chance in SHAPES.items()} | {
        "Groups of 10, 1% wrong": grouped([10], [0.01]),
        "Groups of 1 or 20, 1% wrong": grouped([1] * 9 + [20], [0.01] * 10),
        "Groups of 10, 5.1% wrong": grouped([10], [0.051]),
        "Groups of 1 or 20, only the large wrong, 5.1%": grouped([1] * 9 + [20], [0] * 9 + [0.074]),
    }
    return Table("Labels drawn by score", COLUMNS, {name: measured(draw, runs) for name, draw in draws.items()})


def file_table(path, limit, runs):
    with Path(path).open(encoding="utf-8", newline="") as stream:
        rows = [(float(row["score"]), row["pick"] != row["gold"]) for row in csv.DictReader(stream)]
    draw = of_answers(*map(np.array, zip(*rows, strict=True)))
    return Table("Labels drawn by score", COLUMNS, {f"{len(rows):,} answers": measured(draw, runs, limit)})


if __name__ == "__main__":
    print(file_table(sys.argv[1], float(sys.argv[2]), 1000) if sys.argv[1:] else walk_table(400))
