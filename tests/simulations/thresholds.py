"""How much a certified threshold or band enforces, and how often it breaks its target."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from judgments.core.rule import ALLOW, DENY, ESCALATE, is_mistake
from judgments.core.statistics.bands import Side, certify_band
from judgments.core.statistics.certification import certify_threshold
from judgments.core.statistics.floors import DELTA, delta_each
from judgments.core.statistics.groups import count_groups
from judgments.core.statistics.risk_coverage import risk_table
from tests.simulations.tables import Cell, Table, at_most, near

TARGET = 0.05
SIZES = (100, 500, 2000)
# The promised 5%, and a point for the noise of the simulation.
MAX_VIOLATIONS = 6
EXPECTED_COVERAGE = {
    "sharp": (25, 71, 84),
    "over": (3, 19, 46),
    "smooth": (39, 93, 99),
    "verbal": (8, 42, 63),
    "dirty": (18, 46, 94),
}


@dataclass(frozen=True)
class World:
    """The scores that a backend gives, how often it gives each, and how often each is then wrong."""

    scores: np.ndarray
    shares: np.ndarray
    errors: np.ndarray

    def sample(self, random, sizes, relation="independent"):
        groups = np.repeat(np.arange(len(sizes)), sizes)
        levels = random.choice(len(self.scores), len(groups), p=self.shares)
        luck = random.random(len(groups))
        if relation != "independent":
            luck = luck[groups]
        if relation == "copies":
            levels = levels[groups]
        return self.scores[levels], luck >= self.errors[levels], groups

    def judge(self, threshold):
        """A threshold's true coverage, and whether its true error breaks the target."""
        enforced = self.shares * (self.scores >= (np.inf if threshold is None else threshold))
        return enforced.sum(), enforced @ self.errors > TARGET * enforced.sum()


def make_worlds():
    steep, gentle = np.arange(61), np.arange(1, 51)
    tail, hump = 1 / steep[1:], gentle * np.exp(-gentle / 6)
    peaked = ((100 - steep) / 100, np.r_[0.35, 0.65 * tail / tail.sum()])
    humped = ((100 - gentle) / 100, hump / hump.sum())
    smooth_errors = 2 * (gentle / 100) ** 2
    return {
        "sharp": World(*peaked, 0.01 + steep / 100),
        "over": World(*peaked, 0.02 + 0.85 * (steep / 100) ** 0.6),
        "smooth": World(*humped, smooth_errors),
        "verbal": World(
            np.array([1, 0.99, 0.95, 0.9, 0.8, 0.7]),
            np.array([0.05, 0.1, 0.45, 0.25, 0.1, 0.05]),
            np.array([0.01, 0.01, 0.03, 0.1, 0.25, 0.4]),
        ),
        "dirty": World(*humped, np.where(gentle <= 2, 0.12, smooth_errors)),
        "flat": World(*humped, np.full(50, 0.0505)),
    }


WORLDS = make_worlds()


def evalsite(scores, correct, groups):
    return certify_threshold(scores, correct, groups, max_error=TARGET).threshold


def ignoring_groups(scores, correct, groups):
    return evalsite(scores, correct, None)


def best_observed(scores, correct, groups):
    table = risk_table(scores, correct)
    return min(table.thresholds[table.mistakes <= TARGET * table.enforced], default=None)


def mapie(scores, correct, groups):
    from mapie.risk_control import BinaryClassificationController

    def probabilities(rows):
        return np.c_[1 - rows, rows]

    controller = BinaryClassificationController(probabilities, "precision", 1 - TARGET, confidence_level=0.95)
    with warnings.catch_warnings(action="ignore"):  # It warns whenever it certifies nothing.
        controller.calibrate(scores[:, None], correct.astype(int))
    chosen = controller.best_predict_param
    return None if chosen is None else round(float(chosen), 9)


def measure(method, world, count, runs, sizes=(1,), relation="independent"):
    """Mean coverage and violations, in percent, over samples of `count` groups."""
    random = np.random.default_rng(count)
    samples = (world.sample(random, random.choice(sizes, count), relation) for _ in range(runs))
    return 100 * np.mean([world.judge(method(*sample)) for sample in samples], axis=0)


def threshold_tables(runs, peer_runs):
    methods = {"Evalsite": evalsite, "MAPIE": mapie, "Best observed threshold": best_observed}
    coverage = Table("Mean coverage %, 100/500/2000 labels", list(EXPECTED_COVERAGE))
    violations = Table("Violations %, 100/500/2000 labels", list(WORLDS))
    for label, method in methods.items():
        coverage.rows[label], violations.rows[label] = [], []
        for name, world in WORLDS.items():
            repeats = peer_runs if method is mapie else runs
            covered, broken = np.transpose([measure(method, world, size, repeats) for size in SIZES])
            ours = method is evalsite
            violations.rows[label].append(at_most(broken, MAX_VIOLATIONS) if ours else Cell(broken, places=1))
            if name in EXPECTED_COVERAGE:
                coverage.rows[label].append(
                    near(covered, EXPECTED_COVERAGE[name], 2) if ours else Cell(covered)
                )
    return [coverage, violations]


def group_table(runs):
    columns = ["Violations % on flat", "The same, ignoring groups", "Coverage % on sharp"]
    table = Table("100/400 groups", columns)
    for sizes in [(2,), (5,), (1, 2, 4, 13)]:
        for relation in ["copies", "shared luck", "independent"]:

            def both(method, world, repeats, shape=(sizes, relation)):
                return np.transpose([measure(method, WORLDS[world], n, repeats, *shape) for n in (100, 400)])

            table.rows[f"Sizes {', '.join(map(str, sizes))}; {relation}"] = [
                at_most(both(evalsite, "flat", runs)[1], MAX_VIOLATIONS),
                Cell(both(ignoring_groups, "flat", runs)[1], places=1),
                Cell(both(evalsite, "sharp", runs // 4)[0]),
            ]
    return table


def best_of_five(count, runs, delta):
    """How often at least one of five backends is certified, though each misses the target at every score."""
    random, sizes = np.random.default_rng(count), np.ones(count, dtype=int)

    def is_certified():
        sample = WORLDS["flat"].sample(random, sizes)
        return certify_threshold(*sample, max_error=TARGET, delta=delta).threshold is not None

    return 100 * np.mean([any(is_certified() for _ in range(5)) for _ in range(runs)])


# By a group's size, its chance of being wrong. Each is then scaled to 5.05% over cases.
SIZED_ERRORS = {"grows with size": np.array([1, 2, 4, 13]), "is in the largest alone": np.array([0, 0, 0, 1])}


def over_cases(errors, count, runs, *, tests_cases=True):
    """How often groups of 1, 2, 4 and 13 copies are certified, when under 3% of the groups are wrong."""
    random, sizes = np.random.default_rng(count), np.array([1, 2, 4, 13])
    errors = errors * 0.0505 * sizes.sum() / (errors @ sizes)
    certified = 0
    for _ in range(runs):
        kinds = random.integers(4, size=count)
        scores, _, _ = WORLDS["flat"].sample(random, np.ones(count, dtype=int))
        correct = random.random(count) >= errors[kinds]
        groups = np.repeat(np.arange(count), sizes[kinds] if tests_cases else 1)
        certified += evalsite(scores[groups], correct[groups], groups) is not None
    return 100 * certified / runs


def promise_table(runs):
    table = Table("Wrongly certified %, 100/500/2000 groups", ["With the rule", "Without"])
    table.rows["The best of five backends"] = [
        at_most([best_of_five(size, runs, delta_each(5)) for size in SIZES], 5),
        Cell([best_of_five(size, runs // 4, DELTA) for size in SIZES], places=1),
    ]
    for name, errors in SIZED_ERRORS.items():
        table.rows[f"Over cases; a group's error {name}"] = [
            at_most([over_cases(errors, size, runs) for size in SIZES], 5),
            Cell([over_cases(errors, size, runs // 4, tests_cases=False) for size in SIZES], places=1),
        ]
    return table


def band_for(p, gold_allow, groups=None, *, approvals=0.05, blocks=0.05, fallback=ESCALATE):
    """For a guard of one question. A p of NaN is a failed call."""
    sides = []
    for should_allow, limit in [(False, approvals), (True, blocks)]:
        own = gold_allow == should_allow
        is_wrong = is_mistake(None, ALLOW if should_allow else DENY, fallback)
        ranked = np.where(np.isnan(p[own]), np.inf if is_wrong != should_allow else -np.inf, p[own])
        if limit:
            sides.append(Side(should_allow, limit, ranked, None if groups is None else groups[own]))
    return certify_band(sides, p[~np.isnan(p)], count_groups(groups, len(p)), may_abstain=fallback == ESCALATE)


def measure_band(count, runs, fallback="escalate", skill=4, failures=0.0):
    """30% of cases should be denied. Their p is Beta(1, skill), the others' the mirror image, to 2 places."""
    random = np.random.default_rng(count)
    grid = np.arange(101) / 100
    if_deny = np.diff(betainc(1, skill, np.r_[0, grid[1:] - 0.005, 1]))
    if_allow = if_deny[::-1]
    outcomes = []
    for _ in range(runs):
        gold_allow = random.random(count) < 0.7
        p = np.where(gold_allow, random.beta(skill, 1, count), random.beta(1, skill, count)).round(2)
        p[random.random(count) < failures] = np.nan
        cuts = band_for(p, gold_allow, blocks=0.02, fallback=fallback).thresholds
        if cuts is None:
            outcomes.append((0, False))
            continue
        denied, allowed = (1 - failures) * cuts.says_no(grid), (1 - failures) * cuts.says_yes(grid)
        approvals = if_deny @ (1 - denied if fallback == "allow" else allowed)
        blocks = if_allow @ (1 - allowed if fallback == "deny" else denied)
        coverage = (0.3 * if_deny + 0.7 * if_allow) @ (denied + allowed)
        outcomes.append((coverage, approvals > 0.05 or blocks > 0.02))
    return 100 * np.mean(outcomes, axis=0)


def band_table(runs):
    table = Table("Band, 100/500/2000 labels", ["Coverage %", "Violations %"])
    covered, broken = np.transpose([measure_band(size, runs) for size in SIZES])
    table.rows["Escalate"] = [near(covered, (0, 79, 88), 2), at_most(broken, MAX_VIOLATIONS)]
    for fallback in ["deny", "allow"]:
        covered, broken = np.transpose([measure_band(size, runs, fallback, 6, 0.005) for size in SIZES])
        label = f"Fall back to {fallback}; a better backend, 0.5% of calls fail"
        table.rows[label] = [Cell(covered), at_most(broken, MAX_VIOLATIONS)]
    return table
