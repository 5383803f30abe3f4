"""The long-running processes: the web server and the worker."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from evalsite.cli.operations import check_secret_key
from evalsite.cli.terminal import collect_less_often, open_store
from judgments.core.errors import InputError

SHUTDOWN_DEADLINE_S = 9
# Always free for records, policies and the health check.
APPLICATIONS_THREADS = 8
# A thread gives the interpreter up at each row that it reads or writes, and a busy one keeps it this long.
THREAD_SWITCH_S = 0.0001


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--demo", is_flag=True, help="Load the example data first.")
@click.option("--no-worker", is_flag=True, help="Serve pages only; workers run elsewhere.")
def serve(host: str, port: int, demo: bool, no_worker: bool) -> None:
    """Start the web server and a worker."""
    _check_port(host, port)
    # In a process of its own, so that Django does not stay in the memory of this one, which only supervises.
    address = f"http://{_host_to_visit(host)}:{port}"
    options = [f"--address={address}", *(["--demo"] if demo else [])]
    if status := subprocess.call([sys.executable, "-m", "evalsite", "before-serving", *options]):
        raise SystemExit(status)
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    from evalsite import environment

    server = Granian(
        "evalsite.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        blocking_threads=environment.web_threads() * environment.WAITING_PER_THREAD + APPLICATIONS_THREADS,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
    )
    _exit_after(lambda: server.interrupt_signal, grace_s=SHUTDOWN_DEADLINE_S)
    with _worker_beside(address, enabled=not no_worker):
        server.serve(target_loader=partial(_load_site, os.getpid()), wrap_loader=False)


@click.command(hidden=True)
@click.option("--address", required=True)
@click.option("--demo", "with_demo", is_flag=True)
def before_serving(address: str, with_demo: bool) -> None:
    """Set the store up, and say where to sign in."""
    open_store()
    check_secret_key(must_match=False)
    from django.conf import settings

    from judgments.accounts.welcome import first_admin_path

    if with_demo:
        click.get_current_context().invoke(demo)
    address = settings.SITE_URL or address
    click.echo(f"Evalsite is at {address}/ (Ctrl-C stops it)")
    if path := first_admin_path():
        click.echo(f"Sign in as admin and set a password; this link works once:\n{address}{path}")


@click.command()
@click.option("--parent", type=int, hidden=True)
@click.option("--address", hidden=True)
def worker(parent: int | None, address: str | None) -> None:
    """Start a worker. It carries out runs, checks purposes and sends alerts."""
    open_store()
    from django.conf import settings

    from evalsite.worker import work_until_shutdown

    settings.SERVED_AT = address or settings.SERVED_AT
    if parent:
        _end_with(parent)
    else:
        check_secret_key(must_match=True)
    work_until_shutdown()


@click.command()
def demo() -> None:
    """Load the example data. Loading it again changes nothing."""
    open_store()
    from benchmarks.examples.demo import load_demo

    load_demo()


def _check_port(host: str, port: int) -> None:
    """Granian would share a busy port with the server that is already there."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None


def _host_to_visit(host: str) -> str:
    if host in ("0.0.0.0", "::"):
        return "127.0.0.1"
    return f"[{host}]" if ":" in host else host


def _load_site(parent: int) -> Any:
    from evalsite.wsgi import application

    sys.setswitchinterval(THREAD_SWITCH_S)
    collect_less_often()
    _end_with(parent)
    return application


def _end_with(parent: int) -> None:
    """Leave nothing behind even if `serve` itself is killed."""
    _exit_after(lambda: os.getppid() != parent)


def _exit_after(is_over: Callable[[], bool], grace_s: float = 0) -> None:
    """From a thread of its own, so that it also ends a process whose main thread is stuck."""

    def watch() -> None:
        while not is_over():
            time.sleep(0.5)
        time.sleep(grace_s)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _worker_beside(address: str, *, enabled: bool) -> Iterator[None]:
    """Keeps one worker running, and starts another when it dies."""
    stopping = threading.Event()

    def keep_running() -> None:
        options = ["--parent", str(os.getpid()), "--address", address]
        command = [sys.executable, "-m", "evalsite", "worker", *options]
        while enabled and not stopping.is_set():
            # In a session of its own, so that Ctrl-C reaches it only through us.
            with subprocess.Popen(command, start_new_session=True) as process:
                while process.poll() is None:
                    if stopping.wait(0.2):
                        _stop(process)
            stopping.wait(0.5)

    keeper = threading.Thread(target=keep_running)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(timeout=4)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
