"""How often a gate that should stay shut ever opens, and how long a deserving one takes."""

from functools import cache
from itertools import count

import numpy as np

from judgments.core.statistics import gate
from judgments.core.statistics.floors import clean_labels_needed
from judgments.core.statistics.targets import p_values
from tests.simulations.tables import Cell, Table, at_most

LIMIT = DELTA = 0.05
REVIEWS = np.arange(1, 3001)
EXPECTED_MEDIANS = {0: 84, 0.01: 136, 0.02: 245, 0.03: 627}
STRATA = {0.7: 0.06, 0.2: 0.03, 0.1: 0.025}  # Share of traffic: error rate.


def anytime(errors, reviews):
    return gate.rules_out(errors, reviews, LIMIT, DELTA)


def fixed_sample(errors, reviews):
    """A Clopper-Pearson bound, which is valid for one look only."""
    return p_values(reviews, errors, LIMIT) <= DELTA


@cache
def most_errors_allowed(opens):
    errors = np.arange(LIMIT * len(REVIEWS) + 1)[:, None]
    return opens(errors, REVIEWS).sum(axis=0) - 1


def reviews_to_open(error_rate, runs, opens=anytime):
    """With a look after every review; infinite for a run that never opens."""
    random = np.random.default_rng(0)
    errors = np.cumsum(random.random((runs, len(REVIEWS))) < error_rate, axis=1)
    is_open = errors <= most_errors_allowed(opens)
    return np.where(is_open.any(axis=1), REVIEWS[is_open.argmax(axis=1)], np.inf)


def ever_opens(error_rate, runs, opens=anytime):
    return 100 * np.isfinite(reviews_to_open(error_rate, runs, opens)).mean()


@cache
def clean_run_with_shared_delta(attempt):
    return gate.further_clean_reviews(0, 0, LIMIT, gate.attempt_delta(attempt))


def clean_run_with_fresh_delta(attempt):
    return clean_labels_needed(LIMIT, DELTA)


def opens_by_restarting(error_rate, runs, clean_run_needed=clean_run_with_shared_delta):
    """The owner starts a new attempt after every error."""
    random = np.random.default_rng(0)

    def opens():
        left = len(REVIEWS)
        for attempt in count(1):
            clean, needed = random.geometric(error_rate) - 1, clean_run_needed(attempt)
            if needed > left or clean >= needed:
                return needed <= left
            left -= clean + 1
        return False

    return 100 * np.mean([opens() for _ in range(runs)])


def opens_on_pooled_strata(runs):
    """Equal draws from each stratum, taken for one sample, and a look every 30."""
    random = np.random.default_rng(0)
    draws = REVIEWS[9:1000:10]

    def opens():
        errors = random.binomial(10, list(STRATA.values()), (len(draws), len(STRATA))).cumsum(axis=0)
        return anytime(errors.sum(axis=1), len(STRATA) * draws).any()

    return 100 * np.mean([opens() for _ in range(runs)])


def opens_on_long_tasks(runs, *, by_task):
    """Of 990 tasks of one action none is wrong; ten long ones hold 53 actions in 1,043, all of them wrong.

    Draws are without replacement, as the server's are.
    """
    random = np.random.default_rng(0)
    is_wrong = np.arange(1000 if by_task else 1043) >= 990
    errors = np.cumsum(random.permuted(np.tile(is_wrong, (runs, 1)), axis=1), axis=1)
    return 100 * (errors <= most_errors_allowed(anytime)[: len(is_wrong)]).any(axis=1).mean()


def gate_tables(runs):
    just_over = ever_opens(0.0505, runs)
    # A uniform draw sees the true 8%. Each shortcut shows the same bound a rosier rate instead.
    uniform = ever_opens(0.08, runs)
    without_disagreements = (0.08 - 0.1 * 0.5) / 0.9
    with_skipping = 0.08 * 0.3 / (1 - 0.08 * 0.7)
    chances = {
        "5.05% wrong; a look after every review": (just_over, ever_opens(0.0505, runs, fixed_sample)),
        "5.05% wrong; a restart after every error": (
            opens_by_restarting(0.0505, runs),
            opens_by_restarting(0.0505, runs, clean_run_with_fresh_delta),
        ),
        "5.08% of actions wrong, all in ten long tasks": (
            opens_on_long_tasks(runs, by_task=False),
            opens_on_long_tasks(runs, by_task=True),
        ),
        "8% wrong; disagreements leave the pool": (uniform, ever_opens(without_disagreements, runs)),
        "8% wrong; reviewers skip 70% of wrong records": (uniform, ever_opens(with_skipping, runs)),
        "8% wrong; half the sample is picked as correct": (uniform, ever_opens(0.08 / 2, runs)),
        "5.05% wrong; equal draws from unequal strata": (just_over, opens_on_pooled_strata(runs // 4)),
    }
    opening = Table("Chance % that a 5% gate ever opens", ["With the rules", "Without"])
    for name, (ours, naive) in chances.items():
        opening.rows[name] = [at_most([ours], 5), Cell([naive], places=1)]

    medians = [np.median(reviews_to_open(error_rate, runs)) for error_rate in EXPECTED_MEDIANS]
    accepted = [(0.9 * expected, 1.1 * expected) for expected in EXPECTED_MEDIANS.values()]
    waiting = Table("Reviews until it opens", ["0/1/2/3% wrong"], {"Median": [Cell(medians, accepted)]})
    return [opening, waiting]
