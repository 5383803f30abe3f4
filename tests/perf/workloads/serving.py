"""Evalsite as a dashboard, beside Phoenix and MLflow: starting, idling, and taking data in."""

import time

import httpx

from tests.perf import inputs
from tests.perf.figures import Figure
from tests.perf.meters import pss_mb, seconds

SETTLE_S = 5


def start(bench):
    """from an empty store to the first page, and the memory of all processes once idle"""
    their_seconds = their_mb = None
    if bench.peers:
        with bench.scratch() as home, bench.peers.phoenix(home) as phoenix:
            their_seconds, their_mb = phoenix.seconds_to_first_page, _idle_mb(phoenix.pid)
    with bench.install() as install:
        started = time.perf_counter()
        with install.serve() as site:
            httpx.get(site.url, follow_redirects=True, verify=False).raise_for_status()
            our_seconds, our_mb = time.perf_counter() - started, _idle_mb(site.process.pid)
    yield Figure("Start to first page, empty store", "s", our_seconds, "Phoenix", their_seconds, at_most=1 / 3)
    yield Figure("Idle memory, all processes (PSS)", "MB", our_mb, "Phoenix", their_mb, at_most=1)


def upload(bench):
    """20,000 cases of 1 KB, until they are stored"""
    count, theirs = bench.size(20_000), None
    cases = bench.cases(count)
    with bench.evalsite() as site:
        time.sleep(SETTLE_S)
        ours = seconds(site.upload, cases)
        assert site.api.get("/datasets/1/cases").json()["count"] == count
    if bench.peers:
        measured = _on_mlflow(bench, "mlflow_upload.py", cases)
        assert measured["stored"] == count
        theirs = measured["seconds"]
    yield Figure(f"Upload {count:,} cases", "s", ours, "MLflow", theirs, at_most=1 / 8)


def ingest(bench):
    """20,000 records from one sender in batches of 500, until they can be queried"""
    count, theirs = bench.size(20_000), None
    bodies = list(inputs.record_batches("refund-guard", range(count)))
    with bench.evalsite() as site:
        site.ingest(inputs.record_batches("warm-up", range(1)))
        site.purpose("warm-up")
        time.sleep(SETTLE_S)
        started = time.perf_counter()
        site.ingest(bodies)
        assert site.purpose("refund-guard")["records"] == count
        ours = count / (time.perf_counter() - started)
    if bench.peers:
        (records := bench.folder / "records.jsonl").write_bytes(b"".join(bodies))
        theirs = count / _on_mlflow(bench, "mlflow_ingest.py", records, inputs.BATCH_RECORDS)["seconds"]
    yield Figure("Ingest in batches of 500, until queryable", "/s", ours, "MLflow", theirs, at_least=20)


def _idle_mb(pid):
    time.sleep(SETTLE_S)
    return pss_mb(pid)


def _on_mlflow(bench, script, *arguments):
    with bench.scratch() as home, bench.peers.mlflow(home) as mlflow:
        # Its helper processes go on starting after the first page.
        time.sleep(3 * SETTLE_S)
        return bench.peers.drive("mlflow", script, mlflow.url, *arguments)
