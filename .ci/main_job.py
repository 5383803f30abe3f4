"""The main job against whichever `evalsite` is on PATH: by command, by API, and then every page it leads to."""

import html
import json
import re
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

CASES = [
    {"input": f"Order {number}", "expected": "billing" if number % 4 else "shipping", "baseline": "billing"}
    for number in range(40)
]
QUESTION = {"type": "choice", "instructions": "Who replies?", "criteria": {"shipping": None, "billing": None}}
LINK = re.compile(r'(?:href|src|data-url|hx-get)="(/[^"#]*)')


def evalsite(*arguments: str) -> str:
    return subprocess.check_output(["evalsite", *arguments], text=True).strip()


@contextmanager
def served(port: int) -> Iterator[httpx.Client]:
    server = subprocess.Popen(["evalsite", "serve", "--demo", "--port", str(port)], stdout=subprocess.DEVNULL)
    patient = httpx.HTTPTransport(retries=8)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=patient, timeout=120) as client:
            client.get("/healthz").raise_for_status()
            yield client
    finally:
        server.send_signal(signal.SIGINT)
        server.wait(timeout=30)


def compare_by_command() -> None:
    options = ["--definition", "routing.json", "--backend", "baseline", "--backend", "offline"]
    report = json.loads(evalsite("compare", "cases.json", *options, "--output", "report.html", "--json"))
    assert report["backends"]["baseline"]["correct"] == 30, report


def compare_by_api(client: httpx.Client) -> None:
    headers = {"Authorization": f"Bearer {evalsite('token', 'check', '--role', 'editor')}"}

    def call(method: str, path: str, **content: object) -> dict:
        return client.request(method, f"/api/v1{path}", headers=headers, **content).raise_for_status().json()

    upload = {"file": ("cases.json", Path("cases.json").read_bytes())}
    dataset = call("POST", "/datasets", files=upload, data={"name": "orders"})
    definition = call("POST", "/definitions", content=Path("routing.json").read_bytes())
    choices = {"dataset": dataset["id"], "definition": definition["id"], "backends": ["baseline", "offline"]}
    run = call("POST", "/runs", json=choices)["run"]
    deadline = time.monotonic() + 120
    while not call("GET", f"/runs/{run}")["complete"]:
        assert time.monotonic() < deadline, "the worker did not finish the run"
        time.sleep(0.2)
    assert call("GET", f"/runs/{run}/report")["backends"]["baseline"]["correct"] == 30


def visit_every_kind_of_page(client: httpx.Client, first: str) -> None:
    waiting, seen = [first], set()
    while waiting:
        address = waiting.pop()
        kind = re.sub(r"\d+", "N", httpx.URL(address).path)
        if kind not in seen:
            seen.add(kind)
            response = client.get(address, follow_redirects=True).raise_for_status()
            if response.headers.get("Content-Type", "").startswith("text/html"):
                waiting += map(html.unescape, LINK.findall(response.text))
    assert {"/runs/N/", "/static/evalsite.css", "/static/plotly/plotly.min.js"} <= seen, seen
    print(f"Fetched {len(seen)} kinds of page and file.")


def main() -> None:
    Path("cases.json").write_text(json.dumps(CASES))
    Path("routing.json").write_text(json.dumps({"name": "routing", "questions": {"team": QUESTION}}))
    compare_by_command()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with served(port) as client:
        compare_by_api(client)
        visit_every_kind_of_page(client, evalsite("sign-in-link", "--port", str(port)))


if __name__ == "__main__":
    main()
