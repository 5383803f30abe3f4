"""While a person reads a large run's report, the reports of its large scenarios are made ready."""

import threading

from django.db import connections

from benchmarks.reports.figures import tally
from benchmarks.reports.frames import Frames, remembered
from benchmarks.reports.misplaced import misplaced_thresholds
from benchmarks.reports.report import figures_of
from benchmarks.reports.selection import Selection

# A smaller scenario's report takes no noticeable time.
LARGE_DECISIONS = 20_000
MAX_SCENARIOS = 20
# The page's own charts come first.
PAUSE_S = 1


@remembered(keep=1)
def read_ahead(frames: Frames) -> threading.Thread:
    """Starts once for as long as the frames are kept."""
    timer = threading.Timer(PAUSE_S, _prepare, [frames])
    timer.daemon = True
    timer.start()
    return timer


def _prepare(frames: Frames) -> None:
    sizes = tally(next(iter(frames.by_backend.values())).calls["scenario"])
    try:
        for scenario in [name for name, size in sizes.items() if size >= LARGE_DECISIONS][:MAX_SCENARIOS]:
            figures_of(frames, Selection(scenario))
            misplaced_thresholds(frames, Selection(scenario))
    finally:
        connections.close_all()
