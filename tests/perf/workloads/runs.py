"""Cases sent to a stand-in backend. Evalsite's clock stops when the last record is stored."""

import subprocess
import time
from contextlib import contextmanager
from typing import NamedTuple

from tests.perf import backend, inputs
from tests.perf.figures import Figure

PEER = "pydantic-evals"
DELAY_MS, IN_FLIGHT = 450, 256
WORKER_START_S = 4


class Measured(NamedTuple):
    rate: float | None = None
    correct: int | None = None
    # Reported latency above the true delay.
    p50: float | None = None
    p95: float | None = None


def rate(bench):
    """20,000 cases of 1 KB with no delay and 64 in flight"""
    ours, theirs = _side_by_side(bench, bench.size(20_000), delay_ms=0, in_flight=64)
    yield Figure("Run, no delay, 64 in flight", "/s", ours.rate, PEER, theirs.rate, at_least=3.4)


def latency(bench):
    """5,000 cases at 450 ms with 256 in flight: the rate, and the latency that is reported"""
    ours, theirs = _side_by_side(bench, bench.size(5_000), DELAY_MS, IN_FLIGHT)
    work = "Run at 450 ms, 256 in flight"
    yield Figure(work, "/s", ours.rate, "ideal", IN_FLIGHT * 1000 / DELAY_MS, at_least=0.95)
    yield Figure(work, "/s", ours.rate, PEER, theirs.rate)
    yield Figure("Reported latency above the delay, P50", "ms", ours.p50, PEER, theirs.p50, at_most=0.2)
    yield Figure("Reported latency above the delay, P95", "ms", ours.p95, PEER, theirs.p95, at_most=0.2)


def workers(bench):
    """what a second worker adds"""
    for work, delay_ms, in_flight in [("no delay, 64", 0, 64), ("450 ms, 256", DELAY_MS, IN_FLIGHT)]:
        one, two = (_evalsite(bench, bench.size(20_000), delay_ms, in_flight, count) for count in (1, 2))
        yield Figure(f"Two workers, {work} in flight each", "/s", two.rate, "one worker", one.rate)


def _side_by_side(bench, count, delay_ms, in_flight):
    ours = _evalsite(bench, count, delay_ms, in_flight)
    theirs = _peer(bench, count, delay_ms, in_flight) if bench.peers else Measured(correct=ours.correct)
    assert ours.correct == theirs.correct, "Both must score the same answers alike."
    return ours, theirs


def _evalsite(bench, count, delay_ms, in_flight, workers=1):
    with backend.serving(delay_ms) as stand_in, bench.evalsite() as site, _more_workers(site, workers - 1):
        site.api.post("/backends", json=stand_in.as_saved("stand-in"))
        run = site.run(site.upload(bench.cases(count)), ["stand-in"], concurrency=in_flight)
        report = site.api.get(f"/runs/{run}/report").json()["backends"]["stand-in"]
        return _measured(count, delay_ms, stand_in.arrivals(), site.finished_at(run), report)


def _peer(bench, count, delay_ms, in_flight):
    """Its clock stops at the last reply, before it has saved anything."""
    with backend.serving(delay_ms) as stand_in, bench.scratch() as folder:
        arguments = [bench.cases(count), stand_in.url, in_flight, inputs.QUESTION, folder / "report.json"]
        report, arrivals = bench.peers.drive(PEER, "pydantic_evals_run.py", *arguments), stand_in.arrivals()
        return _measured(count, delay_ms, arrivals, arrivals["last"] + delay_ms / 1000, report)


def _measured(count, delay_ms, arrivals, finished_at, report):
    assert arrivals["count"] == report["labelled"] == count, "Each case is asked once and scored."
    p50, p95 = (report["latency_ms"][level] - delay_ms for level in ("p50", "p95"))
    return Measured(count / (finished_at - arrivals["first"]), report["correct"], p50, p95)


@contextmanager
def _more_workers(site, count):
    started = [site.site.install.start("worker", stdout=subprocess.DEVNULL) for _ in range(count)]
    try:
        time.sleep(WORKER_START_S * count)
        yield
    finally:
        for worker in started:
            worker.terminate()
            worker.wait()
