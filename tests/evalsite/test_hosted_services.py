"""PostgreSQL and Redis as they are rented: behind a pooler, and over TLS."""

import json
import os
import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from tests.docs.pages import ROOT
from tests.evalsite.backups.used_store import EXAMPLES, USED
from tests.install import Install, Site, free_port, wait_for
from tests.services import running, self_signed

PGBOUNCER = """
[databases]
* = host={server.hostname} port={server.port} user={server.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
; So that whatever leans on its session fails every time, and not only now and then.
server_reset_query_always = 1
"""


@pytest.fixture
def pooled(install, tmp_path):
    if not os.environ.get("DATABASE_URL"):
        pytest.skip("only PostgreSQL is pooled")
    server, port = urlsplit(install.env["DATABASE_URL"]), free_port()
    (tmp_path / "pgbouncer.ini").write_text(PGBOUNCER.format(server=server, port=port))
    # It refuses to stay root.
    user = ["--user", "nobody"] if os.geteuid() == 0 else []
    with running("pgbouncer", "--quiet", *user, tmp_path / "pgbouncer.ini", port=port):
        install.env["DATABASE_URL"] = f"postgres://{server.username}@127.0.0.1:{port}{server.path}"
        yield install


def test_the_main_jobs_work_behind_a_pooler(pooled):
    together = [pooled.start("token", n, "--role", "viewer", stdout=subprocess.DEVNULL) for n in range(3)]
    assert [process.wait(timeout=120) for process in together] == [0, 0, 0]
    cases = EXAMPLES / "refund-guard.jsonl"
    compared = pooled.json("compare", cases, "--definition", "tool-guard", "--backend", "baseline")
    assert pooled.json("report", 1)["backends"]["baseline"]["correct"] == 32
    assert compared["backends"]["baseline"]["labelled"] == 56
    pooled.run("report", 1, "--output", "items.csv")
    assert len((pooled.folder / "items.csv").read_text().splitlines()) == 1 + 56
    assert "Backed up" in pooled.run("backup", "store.zip").stdout


def test_an_old_backup_is_restored_behind_a_pooler(pooled):
    pooled.run("restore", USED / "0.1.0" / "backup.zip")
    assert pooled.json("report", 2)["backends"]["large"]["correct"] == 156


def test_the_brokers_certificate_is_verified(tmp_path):
    install, port = Install(tmp_path, embedded=True), free_port()
    certificate, key = self_signed(tmp_path)
    tls = [
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        key,
        "--tls-auth-clients",
        "no",
    ]

    def check(host, query="", status=0):
        install.env["CELERY_BROKER_URL"] = f"rediss://{host}:{port}/0{query}"
        return install.run("check", status=status).stderr

    with running("redis-server", "--bind", "127.0.0.1", "--port", 0, "--save", "", *tls, port=port):
        assert "self-signed certificate" in check("localhost", status=1)
        assert "mismatch" in check("127.0.0.1", f"?ssl_ca_certs={certificate}", status=1)
        check("localhost", f"?ssl_ca_certs={certificate}&ssl_cert_reqs=CERT_REQUIRED")
        check("localhost", "?ssl_cert_reqs=none")


def test_the_images_health_check_goes_past_a_company_proxy(install):
    command = json.loads(re.search(r"HEALTHCHECK.*\n +CMD (.*)", (ROOT / "Dockerfile").read_text())[1])
    proxy = f"http://127.0.0.1:{free_port()}"
    env = {"HTTP_PROXY": proxy, "http_proxy": proxy}
    with install.serve("--no-worker") as site:
        check = [sys.executable, "-c", command[-1].replace("http://127.0.0.1:8000", site.url)]
        assert subprocess.run(check, env=env).returncode == 0
    assert subprocess.run(check, env=env, capture_output=True).returncode == 1


STUCK_ON_THE_WAY_OUT = """
import threading, granian
from evalsite.cli import main, serve
serve.SHUTDOWN_DEADLINE_S = 0.5
granian.Granian.shutdown = lambda server: threading.Event().wait()
main()
"""


def test_shutting_down_has_a_deadline(install):
    port, log = free_port(), install.folder / "serve.log"
    log.touch()
    command = [sys.executable, "-c", STUCK_ON_THE_WAY_OUT, "serve", "--no-worker", "--port", str(port)]
    process = subprocess.Popen(command, env=install.env, stdout=subprocess.DEVNULL)
    try:
        wait_for(Site(install, process, f"http://127.0.0.1:{port}", log).is_up)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=30) == 1
    finally:
        process.kill()
