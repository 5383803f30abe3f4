"""Starting an install: alone, together with others, behind a proxy, and with something missing."""

import json
import re
import subprocess
import sys

import httpx
import pytest

from judgments.core.telemetry import MAX_BATCH_BYTES
from tests.install import Install, free_port
from tests.judgments.purposes.guarded import record

SITE = "https://evalsite.example.com"
FROM_PROXY = {"Host": "evalsite.example.com", "X-Forwarded-Proto": "https", "Origin": SITE}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    install = Install(tmp_path_factory.mktemp("proxied"))
    install.env["EVALSITE_URL"] = SITE
    with install.serve("--no-worker") as site:
        yield site


@pytest.fixture
def proxy(site):
    with httpx.Client(base_url=site.url, headers=FROM_PROXY) as client:
        yield client


def test_behind_a_proxy_it_insists_on_https(site, proxy):
    assert site.welcome_link.startswith(f"{SITE}/welcome/")
    assert httpx.get(f"{site.url}/team/").headers["Location"] == f"{SITE}/team/"
    assert proxy.get("/sign-in/", headers={"Host": "other.example.com"}).status_code == 400
    response = proxy.get(site.install.run("sign-in-link").stdout.strip().removeprefix(SITE))
    assert response.headers["Location"] == "/password/"
    assert "max-age=31536000" in response.headers["Strict-Transport-Security"]
    assert [cookie.secure for cookie in response.cookies.jar] == [True] * 3


def test_the_deployment_checks_pass_only_behind_a_proxy(site, install):
    assert "no issues" in site.install.run("check", "--deploy").stdout
    assert "security.W004" in install.run("check", "--deploy", status=1).stderr


def test_scripts_are_compressed_and_kept_until_they_change(proxy):
    assert re.search(r'"/static/evalsite\.css\?v=\w+"', proxy.get("/sign-in/").text)
    plotly = proxy.get("/static/plotly/plotly.min.js?v=1")
    assert plotly.num_bytes_downloaded < len(plotly.content) / 2
    assert "immutable" in plotly.headers["Cache-Control"]
    assert "immutable" not in proxy.get("/static/evalsite.css").headers["Cache-Control"]


def test_a_body_of_unstated_length_is_not_taken_for_an_empty_one(proxy):
    assert proxy.post("/api/v1/people", content=iter([b"{}"])).status_code == 411


def test_records_may_be_streamed_up_to_the_limit_of_a_batch(site):
    line = json.dumps(record()).encode() + b"\n"
    with site.api("ingest") as sender:
        sender.headers["X-Forwarded-Proto"] = "https"
        assert sender.post("/records", content=iter([line] * 3000)).json()["accepted"] == 3000
        assert sender.post("/records", content=iter([line, b" " * MAX_BATCH_BYTES])).status_code == 413


def test_two_installs_name_their_cookies_apart(proxy, settings):
    (name,) = proxy.get("/sign-in/").cookies
    assert name.endswith("-csrf")
    assert not name.startswith(settings.COOKIE_PREFIX)


def test_commands_that_start_together_migrate_once(install):
    processes = []
    for number in range(3):
        if "DATABASE_URL" in install.env:
            install.env["EVALSITE_HOME"] = str(install.folder / f"machine-{number}")
        processes.append(install.start("token", number, "--role", "viewer", stdout=subprocess.DEVNULL))
    assert [process.wait() for process in processes] == [0, 0, 0]


def test_an_unreachable_service_is_named_without_its_password(install):
    install.env["CELERY_BROKER_URL"] = f"redis://:hunter2@127.0.0.1:{free_port()}/0"
    broker = install.run("check", status=1).stderr
    install.env["DATABASE_URL"] = f"postgres://me:hunter2@127.0.0.1:{free_port()}/evalsite"
    database = install.run("worker", status=1).stderr
    assert "Check CELERY_BROKER_URL" in broker
    assert "Check DATABASE_URL" in database
    assert "hunter2" not in broker + database


def test_a_mistyped_setting_stops_both_commands(install, pytestconfig):
    install.env["EVALSITE_DEBUG"] = "flase"
    command = [sys.executable, pytestconfig.rootpath / "manage.py", "check"]
    manage = subprocess.run(command, env=install.env, capture_output=True, text=True)
    assert manage.returncode == 1
    assert manage.stderr == install.run("runs", status=2).stderr
