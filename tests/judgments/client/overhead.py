"""What the client adds to a call, with a backend that answers at once. Run it with `python -m`."""

import threading
from time import perf_counter, process_time
from typing import NamedTuple

from evalsite.client import Client
from tests.judgments.client.conftest import FakeEvalsite

CALLS = 5000


class Overhead(NamedTuple):
    p50_ms: float
    p95_ms: float
    cpu_ms: float
    dropped: int


def overhead(mode):
    with FakeEvalsite() as server, Client(server.url, "token") as client:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        guard = client.guard("overhead", backend="offline", mode=mode)
        times_ms, cpu_s = [], process_time()
        for _ in range(CALLS):
            started = perf_counter()
            guard.call(dict, {"order": "A1001"}, "Please refund my order.")
            times_ms.append((perf_counter() - started) * 1000)
        client.flush()
        cpu_ms = (process_time() - cpu_s) * 1000 / CALLS
        p50, p95 = (sorted(times_ms)[int(CALLS * share)] for share in (0.5, 0.95))
        return Overhead(p50, p95, cpu_ms, client.dropped)


if __name__ == "__main__":
    for mode in ("OFF", "SHADOW"):
        print(mode, overhead(mode))
