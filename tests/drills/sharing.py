"""What several workers promise when nothing is broken."""

import time
from bisect import bisect_left

from tests.drills.set_ups import WORKERS
from tests.drills.stage import CONCURRENCY
from tests.install import wait_for

# As many as a worker carries out at a time.
LARGE_RUNS = 4
LONGEST_WAIT_S = 25


def spread(stage):
    run = stage.start_run()
    stage.backend.wait_for_calls(200)
    in_flight = stage.backend.most_in_flight
    assert in_flight == WORKERS * CONCURRENCY, in_flight
    return f"{in_flight} calls in flight at a concurrency of {CONCURRENCY}; {run.finish_unharmed(0)}"


def small_run(stage):
    """Large runs fill every slot of both workers, and a batch of theirs takes nearly a minute or more."""
    small = stage.upload(20)
    stage.backend.reset(delay_ms=1000)
    large = [stage.launch(concurrency=1) for _ in range(LARGE_RUNS)]
    wait_for(lambda: stage.backend.in_flight == WORKERS * LARGE_RUNS)
    started = time.monotonic()
    stage.wait_until_complete(stage.launch(dataset=small, backends=["offline"]))
    seconds = time.monotonic() - started
    assert seconds < LONGEST_WAIT_S, f"it took {seconds:.0f} s"
    stage.backend.wait_for_calls(WORKERS * LARGE_RUNS)
    cases = [call.case for call in stage.backend.calls]
    assert max(map(cases.count, cases)) <= LARGE_RUNS, "giving way repeated a call"
    for run in large:
        assert stage.post(f"/runs/{run}/cancel")["status"] == "cancelled"
    stage.backend.wait_for_silence()
    return f"finished in {seconds:.0f} s behind {LARGE_RUNS} large runs"


def rate_limit(stage):
    """Redis, which keeps the count, is restarted halfway."""
    a_second, window_s, backend = 20, 3, stage.backend
    stage.save_backend("limited", requests_per_minute=60 * a_second)
    run = stage.start_run(backends=["limited"])
    backend.wait_for_calls(a_second * window_s)
    with stage.set_up.broker_away():
        backend.wait_for_silence()
    backend.wait_for_calls(a_second * (window_s + 1))
    stage.post(f"/runs/{run.number}/cancel")
    backend.wait_for_silence()
    # The first calls were held until both workers had joined, and so arrived late.
    times = [call.at for call in backend.calls[WORKERS * CONCURRENCY :]]
    most = max(bisect_left(times, at + window_s) - index for index, at in enumerate(times))
    # A second's calls go out together, so one more such burst can fall just inside a window.
    assert most <= a_second * (window_s + 1), f"{most} calls in {window_s} s"
    assert len(set(asked := [call.case for call in backend.calls])) == len(asked), "a call was repeated"
    return f"at most {most} calls in any {window_s} s from two workers, at a limit of {a_second} a second"
