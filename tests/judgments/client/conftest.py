import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evalsite.client import Client


class FakeEvalsite(ThreadingHTTPServer):
    """The two routes that the client uses, with faults on demand."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Routes)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.policy = None
        self.policy_statuses, self.batches, self.record_faults = [], [], []
        self.rejects = lambda line: False
        self.is_down = False
        # A proxy's error page in place of the policy, and how many policies are served before a hang.
        self.policy_fault = self.hangs_after = None
        self.closing = threading.Event()

    def lines(self, kind):
        return [line for batch in self.batches for line in batch if line["type"] == kind]


class Routes(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if server.hangs_after == len(server.policy_statuses):
            server.closing.wait()
            return
        if server.policy_fault:
            server.policy_statuses.append(server.policy_fault)
            self.send_error(server.policy_fault)
            return
        etag = f'"{hash(json.dumps(server.policy))}"'
        known = 304 if self.headers["If-None-Match"] == etag else 200
        status = 503 if server.is_down else known if server.policy else 404
        self.answer(status, server.policy if status == 200 else None, etag)
        server.policy_statuses.append(status)

    def do_POST(self):
        server = self.server
        batch = list(map(json.loads, self.rfile.read(int(self.headers["Content-Length"])).splitlines()))
        if server.is_down:
            return self.answer(503)
        server.batches.append(batch)
        if server.record_faults:
            return self.answer(server.record_faults.pop(0))
        rejected = [{"line": n, "reason": "Bad."} for n, line in enumerate(batch, 1) if server.rejects(line)]
        return self.answer(200, {"accepted": len(batch) - len(rejected), "rejected": rejected})

    def answer(self, status, document=None, etag=""):
        self.send_response(status)
        self.send_header("ETag", etag)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode() if document else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with FakeEvalsite() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def lines():
    return []


@pytest.fixture
def client(lines):
    """It has no server; what it would send is in `lines`."""
    with Client(observers=[lines.append]) as client:
        yield client


@pytest.fixture
def refund():
    def refund(order):
        refund.runs.append(order)
        return f"refunded {order}"

    refund.runs = []
    return refund
