"""What a drill breaks, all of its own making: a PostgreSQL, a Redis and a small disk."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis

from tests.install import free_port, wait_for

SMALL_DISK_MB = 600


class CannotDrillError(Exception):
    """This machine lacks what a drill needs."""


class Service:
    def __init__(self, command, log, **options):
        self.command, self.log, self.options = list(map(str, command)), log, options
        self.process = None

    def start(self):
        if not self.process or self.process.poll() is not None:
            with self.log.open("a") as output:
                self.process = subprocess.Popen(self.command, stdout=output, stderr=output, **self.options)

    def stop(self, how):
        self.process.send_signal(how)
        self.process.wait(timeout=30)

    def bring_up(self):
        """Also after it has ended by itself, as PostgreSQL may on a full disk."""
        wait_for(lambda: self.start() or self.answers())

    def __enter__(self):
        self.bring_up()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGINT)


class Postgres(Service):
    def __init__(self, folder, log):
        if not (found := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
            raise CannotDrillError("PostgreSQL is not installed")
        folder.mkdir()
        # It refuses to run as root.
        options = {"cwd": folder, "user": "postgres" if os.geteuid() == 0 else None}
        if options["user"]:
            shutil.chown(folder, "postgres")
        initdb = [found[-1], "-D", folder, "-U", "evalsite", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8"]
        subprocess.run([*initdb, "--no-sync", "--wal-segsize=1"], check=True, capture_output=True, **options)
        port = free_port()
        self.url = f"postgres://evalsite@127.0.0.1:{port}/postgres"
        address = ["-h", "127.0.0.1", "-p", port, "-k", ""]
        super().__init__([found[-1].with_name("postgres"), "-D", folder, *address], log, **options)

    def answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Service):
    """It saves nothing, so a restart loses every message."""

    def __init__(self, log):
        if not shutil.which("redis-server"):
            raise CannotDrillError("Redis is not installed")
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis.from_url(self.url)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        super().__init__(command, log, cwd=log.parent)

    def answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False


class SmallDisk:
    """A file system in memory, mounted on a new folder. Without the right to mount, it is a plain folder."""

    def __init__(self, folder):
        self.folder = folder

    def __enter__(self):
        self.folder.mkdir()
        command = ["mount", "-t", "tmpfs", "-o", f"size={SMALL_DISK_MB}m,mode=755", "tmpfs", self.folder]
        self.refusal = subprocess.run(command, capture_output=True, text=True).stderr.partition("\n")[0]
        return self

    def __exit__(self, *_):
        if self.folder.is_mount():
            subprocess.run(["umount", "--lazy", self.folder], check=True)

    def need(self):
        if not self.folder.is_mount():
            raise CannotDrillError(f"no small disk could be mounted ({self.refusal})")

    @contextmanager
    def full(self):
        self.need()
        filler = self.folder / "filler"
        try:
            with filler.open("wb", buffering=0) as file:
                for _ in range(SMALL_DISK_MB):
                    if file.write(bytes(2**20)) < 2**20:
                        break
        except OSError:
            pass
        try:
            yield
        finally:
            filler.unlink()
