"""Downloads that nobody reads hold their threads, and applications are answered all the same."""

import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx

from tests.install import wait_for
from tests.judgments.purposes.guarded import record


def stalled_download(site, path):
    reader = socket.socket()
    reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    reader.connect(("127.0.0.1", urlsplit(site.url).port))
    reader.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    assert reader.recv(12) == b"HTTP/1.1 200"
    return reader


def test_applications_are_answered_while_people_fill_every_place(install):
    install.env["EVALSITE_WEB_THREADS"] = "2"
    with install.serve("--no-worker") as site, site.api("ingest") as application:
        with ExitStack() as downloads:
            for _ in range(9):
                downloads.enter_context(stalled_download(site, "/static/plotly/plotly.min.js"))
            assert httpx.get(f"{site.url}/sign-in/").status_code == 200
            downloads.enter_context(stalled_download(site, "/static/plotly/plotly.min.js"))
            refused = httpx.get(f"{site.url}/sign-in/")
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
            assert application.post("/records", json=[record()]).json()["accepted"] == 1
            assert application.get("/purposes/guard/policy").json()["mode"] == "SHADOW"
            assert site.is_up()
        wait_for(lambda: httpx.get(f"{site.url}/sign-in/").is_success)
