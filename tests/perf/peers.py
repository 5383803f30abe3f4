"""The peers, each in an environment of its own, with telemetry off."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.install import free_port, wait_for

REQUIREMENTS = {
    "pydantic-evals": ["pydantic-evals==2.85.0", "typesafe-sdk==0.7.6"],
    "mlflow": ["mlflow==3.19.0", "opentelemetry-exporter-otlp-proto-http"],
    # Phoenix fails at import with later versions of the SDK.
    "phoenix": ["arize-phoenix==20.26.1", "opentelemetry-sdk==1.45.3"],
}
NO_TELEMETRY = {
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
}
DRIVERS = Path(__file__).parent / "drivers"


class Server(NamedTuple):
    url: str
    pid: int
    seconds_to_first_page: float


class Peers(NamedTuple):
    folder: Path

    def install(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        for peer, requirements in REQUIREMENTS.items():
            environment = self.folder / peer
            if not environment.exists():
                subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, environment], check=True)
            install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", environment]
            subprocess.run([*install, *requirements], check=True, cwd=self.folder)

    def drive(self, peer, script, *arguments):
        command = [self.folder / peer / "bin/python", "-P", DRIVERS / script, *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=self._environment(peer)).splitlines()[-1])

    def mlflow(self, home):
        port, store = free_port(), f"sqlite:///{home}/mlflow.db"
        options = ["--host", "127.0.0.1", "--port", str(port), "--backend-store-uri", store]
        return self._serving("mlflow", ["server", *options], port, home)

    def phoenix(self, home):
        port = free_port()
        settings = {"PHOENIX_HOST": "127.0.0.1", "PHOENIX_PORT": str(port), "PHOENIX_WORKING_DIR": str(home)}
        return self._serving("phoenix", ["serve"], port, home, **settings)

    @contextmanager
    def _serving(self, peer, arguments, port, home, **settings):
        assert has_only_loopback(), "Phoenix listens on every interface, whatever it is told."
        started = time.perf_counter()
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                [self.folder / peer / "bin" / peer, *arguments],
                env=self._environment(peer) | settings,
                cwd=home,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        url = f"http://127.0.0.1:{port}"

        def shows_a_page():
            assert process.poll() is None, (home / "log").read_text()
            with suppress(httpx.TransportError):
                return httpx.get(url, verify=False).is_success

        try:
            wait_for(shows_a_page, seconds=300)
            yield Server(url, process.pid, time.perf_counter() - started)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _environment(self, peer):
        return os.environ | NO_TELEMETRY | {"PATH": f"{self.folder / peer / 'bin'}:{os.environ['PATH']}"}


def has_only_loopback():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def start_again_on_loopback():
    """Replace this process by the same command in a new network namespace, which nothing can leave."""
    if not (shutil.which("unshare") and shutil.which("ip")):
        sys.exit("The peers run only in a Linux network namespace (unshare, ip). --alone leaves them out.")
    inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", *sys.orig_argv, "--isolated"]
    os.execvp("unshare", ["unshare", "--map-root-user", "--net", *inside])
