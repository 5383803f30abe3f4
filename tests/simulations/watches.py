"""How soon the watch notices a rise in mistakes, and how often it raises a false alarm, beside ADWIN."""

import numpy as np

from judgments.core.statistics.changes import first_rise
from tests.simulations.tables import Cell, Table, at_most

LIMIT, USUAL = 0.05, 0.02
# The rate after the jump: the most reviews that noticing it may take, in the median.
JUMPS = {0.27: 25, 0.15: 60}
HISTORIES = (0, 300, 5000)
AFTER, QUIET = 1000, 2000


def evalsite(mistakes):
    """The places of the alarms. The detector starts again after each, as it does once one is acknowledged."""
    start = 0
    while rise := first_rise(mistakes[start:], LIMIT):
        yield start + rise.noticed
        start += rise.noticed + 1


def adwin(mistakes):
    from river.drift import ADWIN

    detector = ADWIN()
    for place, is_mistake in enumerate(mistakes):
        detector.update(int(is_mistake))
        if detector.drift_detected:
            yield place


def median_delay(alarms, rate, history, runs):
    random = np.random.default_rng(0)
    rates = np.r_[np.full(history, USUAL), np.full(AFTER, rate)]

    def delay():
        places = alarms((random.random(len(rates)) < rates).tolist())
        return next((place - history + 1 for place in places if place >= history), np.inf)

    return np.median([delay() for _ in range(runs)])


def false_alarms(alarms, rate, runs):
    random = np.random.default_rng(0)
    firsts = (next(alarms((random.random(QUIET) < rate).tolist()), None) for _ in range(runs))
    return 100 * np.mean([first is not None for first in firsts])


def watch_tables(runs, peer_runs):
    columns = [f"Jump to {rate:.0%}" for rate in JUMPS]
    delays = Table("Median reviews to an alarm, after 0/300/5000 good ones", columns)
    delays.rows["Evalsite"] = [
        Cell([median_delay(evalsite, rate, history, runs) for history in HISTORIES], [(1, most)] * 3)
        for rate, most in JUMPS.items()
    ]
    delays.rows["ADWIN"] = [
        Cell([median_delay(adwin, rate, history, peer_runs) for history in HISTORIES]) for rate in JUMPS
    ]
    alarms = Table("Purposes with an alarm in 2,000 reviews, %", ["2.5% wrong", "4% wrong", "5% wrong"])
    ours = [false_alarms(evalsite, rate, runs) for rate in (0.025, 0.04, 0.05)]
    alarms.rows["Evalsite"] = [at_most(ours[:1], 5), *(Cell([each], places=1) for each in ours[1:])]
    theirs = [false_alarms(adwin, rate, peer_runs) for rate in (0.025, 0.04, 0.05)]
    alarms.rows["ADWIN"] = [Cell([each], places=1) for each in theirs]
    return [delays, alarms]
