"""An Evalsite of its own, driven from outside as a user would: real commands, a real server, a real worker."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest


def need(is_there, what):
    """Skip on a user's machine; in CI everything must run."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60, every_s=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(every_s)
    return result


class Install:
    """An empty data folder and, where the tests run on PostgreSQL, an empty database."""

    def __init__(self, folder, *, embedded=False):
        self.folder = folder
        self.env = os.environ | {
            "EVALSITE_HOME": str(folder / "home"),
            "DJANGO_SETTINGS_MODULE": "evalsite.settings",
        }
        if embedded:
            self.env |= {"DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        elif server := os.environ.get("DATABASE_URL"):
            name = f"install_{uuid.uuid4().hex}"
            with psycopg.connect(server, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            self.env["DATABASE_URL"] = urlsplit(server)._replace(path=f"/{name}").geturl()

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "evalsite", *map(str, arguments)]
        return subprocess.Popen(command, env=self.env, cwd=self.folder, text=True, **options)

    def run(self, *arguments, status=0):
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        stdout, stderr = process.communicate()
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    def shell(self, code):
        """What the code prints, run with Django set up."""
        command = [sys.executable, "-c", f"import django; django.setup()\n{code}"]
        return subprocess.check_output(command, env=self.env, cwd=self.folder, text=True).strip()

    @contextmanager
    def serve(self, *arguments):
        port = free_port()
        log = self.folder / f"serve-{port}.log"
        with log.open("w") as output:
            process = self.start("serve", "--port", port, *arguments, stdout=output, stderr=output)
        site = Site(self, process, f"http://127.0.0.1:{port}", log)
        try:
            wait_for(site.is_up)
            yield site
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(timeout=20)


class Site:
    def __init__(self, install, process, url, log):
        self.install, self.process, self.url, self.log = install, process, url, log

    def is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            # Reading the certificates at every try would slow the start that is being waited for.
            return httpx.get(f"{self.url}/healthz", verify=False).is_success
        except httpx.TransportError:
            return False

    @property
    def welcome_link(self):
        return re.search(r"http\S+/welcome/\S+", self.log.read_text())[0]

    def token(self, role="admin", name=None):
        return self.install.run("token", name or role, "--role", role).stdout.strip()

    def api(self, role="admin", name=None):
        headers = {"Authorization": f"Bearer {self.token(role, name)}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=120)
