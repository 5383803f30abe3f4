"""Many threads, and other processes."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.install import wait_for

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

APPLICATION = """
import multiprocessing, os, signal, sys, time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from evalsite.client import Client

client = Client(sys.argv[1], "token")
guard = client.guard("g", backend="offline", budget_ms=20_000)

def work(number):
    return guard.call(lambda: number, {}, str(number))

def work_in_a_thread(number):
    with ThreadPoolExecutor(1) as threads:
        return threads.submit(work, number).result()

def work_and_stay(done):
    work(0)
    done.set()
    time.sleep(60)

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[2])
"""
ENDINGS = {
    "terminated": "with context.Pool(2) as pool: pool.map(work, range(20))",
    "threads": "with ProcessPoolExecutor(2, context) as pool: list(pool.map(work_in_a_thread, range(20)))",
    "joined": "with ProcessPoolExecutor(2, context) as pool: list(pool.map(work, range(20)))",
}


def run(tmp_path, server, method, main):
    (script := tmp_path / "application.py").write_text(f"{APPLICATION}    {main}\n")
    subprocess.run([sys.executable, script, server.url, method], check=True, timeout=100)


@pytest.mark.parametrize(
    ("method", "ending"),
    [("fork", "terminated"), ("fork", "threads"), ("fork", "joined"), ("spawn", "terminated")],
)
def test_the_records_of_multiprocessing_workers_all_arrive(tmp_path, server, method, ending):
    run(tmp_path, server, method, ENDINGS[ending])
    assert len({record["id"] for record in server.lines("record")}) == len(server.lines("receipt")) == 20


def test_a_terminated_worker_still_ends_by_its_signal(tmp_path, server):
    steps = [
        "worker = context.Process(target=work_and_stay, args=[done := context.Event()])",
        "worker.start(), done.wait(), worker.terminate(), worker.join()",
        "assert worker.exitcode == -signal.SIGTERM",
        "assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL",
    ]
    run(tmp_path, server, "fork", "; ".join(steps))
    assert len(server.lines("record")) == 1


def test_a_forked_workers_first_call_does_not_wait_for_evalsite(tmp_path, server):
    server.policy, server.hangs_after = {"mode": "ENFORCE"}, 1
    steps = [
        "import judgments.client.watch as watch",
        "watch.FETCH_TIMEOUT_S = 1000",
        "guard.budget_ms = 5000",
        "os.fork() and os._exit(os.waitstatus_to_exitcode(os.wait()[1]))",
        "judgment = guard.check_calls('Hi', [{'id': 'c', 'name': 'refund'}]).judgment",
        "os._exit((judgment.mode, judgment.status) != ('ENFORCE', 'DECIDED'))",
    ]
    run(tmp_path, server, "fork", "; ".join(steps))


def test_no_call_queues_for_a_connection(client, stand_in):
    stand_in.fault = lambda body: "hang"
    guard = client.guard("g", backend=stand_in.spec(), budget_ms=60_000)
    with ThreadPoolExecutor(150) as threads:
        for _ in range(150):
            threads.submit(guard.check_calls, "Hi", [{"id": "c", "name": "refund"}])
        try:
            wait_for(lambda: stand_in.in_flight == 150, 15)
        finally:
            client.close(0.01)
