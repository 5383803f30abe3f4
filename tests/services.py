"""Other people's servers that stand between Evalsite and its users or its data, started for one test."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.install import need, wait_for


def self_signed(folder):
    """A certificate and its key, good for the name localhost alone."""
    need(shutil.which("openssl"), "openssl")
    certificate, key = folder / "cert.pem", folder / "key.pem"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(program, *arguments, port):
    path = shutil.which(program, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    need(path, program)
    with subprocess.Popen([path, *map(str, arguments)]) as process:
        try:
            wait_for(lambda: process.poll() is not None or _listens(port))
            assert process.poll() is None
            yield
        finally:
            process.terminate()
