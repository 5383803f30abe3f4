"""`python -m tests.simulations` prints every table, and exits with 1 if a figure is out of its range."""

import sys

from tests.simulations.comparisons import comparison_table
from tests.simulations.gates import gate_tables
from tests.simulations.thresholds import band_table, group_table, promise_table, threshold_tables
from tests.simulations.watches import watch_tables

RUNS = 4000
PEER_RUNS = 150


def tables():
    yield from threshold_tables(RUNS, PEER_RUNS)
    yield group_table(RUNS // 2)
    yield promise_table(RUNS)
    yield band_table(RUNS)
    yield comparison_table(RUNS)
    yield from gate_tables(RUNS)
    yield from watch_tables(RUNS // 4, PEER_RUNS)


def main():
    misses = []
    for table in tables():
        print(table, end="\n\n", flush=True)
        misses += table.misses()
    print("\n".join(f"Missed: {miss}" for miss in misses) or "Every figure is within its accepted range.")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
