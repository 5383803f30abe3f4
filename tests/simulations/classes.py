"""Choosing classes after a look at the labels, in worlds where every class is a little too bad.

Any certificate is then a wrong one. Run it with `python -m tests.simulations.classes`.
"""

import numpy as np

from judgments.core.limits import ClassLimit
from judgments.core.statistics.by_class import Picks, certify_by_class

TARGET, DELTA = 0.05, 0.05


def draw(dice, classes, labels, error):
    picked = dice.integers(classes, size=labels)
    other = (picked + dice.integers(1, classes, size=labels)) % classes
    gold, cases = np.where(dice.random(labels) < error, other, picked), np.arange(labels)
    # With one score, no threshold can make up for a class's error.
    scores = np.ones(labels) if error < TARGET else dice.random(labels).round(2)
    return Picks(list(map(str, range(classes))), picked, gold, scores, cases, cases)


def worst_first(picks, by):
    return np.argsort(-np.bincount(by, picks.is_wrong) / np.bincount(by))


def certify(picks, classes):
    return certify_by_class(picks, tuple(classes), max_error=TARGET, delta=DELTA)


def leaving_out_the_worst(picks):
    """Whether any try certifies: as Evalsite does it, and by simply dropping those classes."""
    order, count = worst_first(picks, picks.picked), len(picks.names)
    tries = [order[:left_out] for left_out in (0, 1, 2, count // 4, count // 2, 3 * count // 4)]
    never = [[ClassLimit(str(code), never_automate=True) for code in each] for each in tries]
    return (
        any(certify(picks, each).overall.threshold is not None for each in never),
        any(picks.certify(~np.isin(picks.picked, each), TARGET, DELTA).threshold is not None for each in tries),
    )


def limiting_the_best(picks, limit):
    """Whether the cleanest class is certified for either limit: by Evalsite, and by a test of it alone."""
    best, least_missed = (worst_first(picks, by)[-1] for by in (picks.picked, picks.gold))
    when_picked = certify(picks, [ClassLimit(str(best), max_error=limit)])
    missed = certify(picks, [ClassLimit(str(least_missed), max_missed=limit)])
    return (
        when_picked.by_class[0][1] is not None or missed.overall.threshold is not None,
        picks.certify(picks.picked == best, limit, DELTA).threshold is not None,
    )


def wrong_certificates(runs, classes, labels, seed=0):
    """By way of choosing: Evalsite's share of wrong certificates, and the naive method's."""
    dice = np.random.default_rng(seed)
    never = [leaving_out_the_worst(draw(dice, classes, labels, 0.051)) for _ in range(runs)]
    limited = [limiting_the_best(draw(dice, classes, 400 * classes, 0.0205), 0.02) for _ in range(runs)]
    return {"never automate": np.mean(never, axis=0).tolist(), "own limit": np.mean(limited, axis=0).tolist()}


if __name__ == "__main__":
    for classes, labels in [(5, 1000), (20, 1000), (77, 1540)]:
        print(classes, labels, wrong_certificates(500, classes, labels))
