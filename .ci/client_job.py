"""In an environment that holds the client alone: check its size, and guard a call over HTTP."""

import json
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import distributions
from pathlib import Path

from evalsite.client import Client, Denied
from judgments.core.errors import InputError

MOST_PACKAGES, MOST_MEGABYTES = 25, 50


class StandIn(BaseHTTPRequestHandler):
    """It speaks System One, and allows every refund but a theft."""

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        answer = {"type": "noul", "noul": 0.02 if "theft" in request else 0.98}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"model": "stand-in", "answers": {"tool_0": answer}}).encode())

    def log_message(self, *_: object) -> None:
        pass


def check_size() -> None:
    packages = list(distributions())
    megabytes = sum(file.stat().st_size for file in Path(sysconfig.get_path("purelib")).rglob("*")) / 1e6
    print(f"The client alone is {len(packages)} packages and {megabytes:.0f} MB.")
    assert len(packages) <= MOST_PACKAGES
    assert megabytes <= MOST_MEGABYTES


def guard_calls(client: Client, url: str) -> None:
    guard = client.guard("refunds", backend=f"systemone:stand-in@{url}", mode="ENFORCE", budget_ms=30_000)
    outcomes = []
    for order in ("A1", "theft"):
        try:
            outcomes.append(guard.call(lambda order: order, {"order": order}, "Refund it."))
        except Denied as denial:
            outcomes.append(denial.reason)
    assert outcomes == ["A1", "DENY"], outcomes


def refusal_of_local(client: Client) -> str:
    try:
        client.guard("refunds", backend="local")
    except InputError as error:
        return str(error)
    return ""


check_size()
with HTTPServer(("127.0.0.1", 0), StandIn) as server, Client() as client:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    guard_calls(client, f"http://127.0.0.1:{server.server_port}")
    assert "client[local]" in refusal_of_local(client)
    server.shutdown()
