"""The two ways to run Evalsite, each with a server and two workers."""

import secrets
import signal
import sqlite3
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import psycopg

from tests.drills.services import Postgres, Redis, SmallDisk
from tests.install import Install, Site, free_port, wait_for

WORKERS = 2


class SetUp(ExitStack):
    """Leaving it ends all that it started."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.port = folder, free_port()
        # The workers that were started by hand, with the install of each.
        self.workers = {}

    def open(self):
        self.disk = self.enter_context(SmallDisk(self.folder / "disk"))
        self.install, worker_installs = self.prepare()
        self.start_server()
        for install in worker_installs:
            self.start_worker(install)
        self.api = self.enter_context(closing(self.site.api()))

    def start_server(self):
        process = self._start(self.install, "serve", "--port", self.port, *self.serve_options)
        self.site = Site(self.install, process, f"http://127.0.0.1:{self.port}", self.folder / "serve.log")
        wait_for(self.site.is_up)

    def start_worker(self, install):
        self.workers[install] = self._start(install, "worker")

    def kill_worker(self, turn):
        install = list(self.workers)[turn % len(self.workers)]
        self.workers[install].kill()
        self.workers[install].wait()
        self.start_worker(install)

    def servers_children(self):
        return psutil.Process(self.site.process.pid).children()

    def _start(self, install, command, *arguments):
        with (self.folder / f"{command}.log").open("a") as log:
            process = install.start(command, *arguments, stdout=log, stderr=log)
        self.callback(_end, process)
        return process


class Embedded(SetUp):
    """`serve` with its own worker and one more, on SQLite."""

    name, serve_options = "embedded", ()

    def prepare(self):
        install = Install(self.disk.folder, embedded=True)
        self.home = self.disk.folder / "home"
        return install, [install]

    def kill_worker(self, turn):
        if turn % 2:
            super().kill_worker(turn)
        else:
            next(child for child in self.servers_children() if "worker" in child.cmdline()).kill()

    def query(self, sql, file="evalsite.sqlite3"):
        with closing(sqlite3.connect(self.home / file, timeout=60)) as connection:
            return connection.execute(sql).fetchall()

    def messages_waiting(self):
        return self.query("SELECT count(*) FROM kombu_message WHERE visible", "broker.sqlite3")[0][0]

    def database_away(self):
        return self._locked("evalsite.sqlite3")

    def broker_away(self):
        return self._locked("broker.sqlite3")

    def disk_full(self):
        # The log would otherwise have room to spare inside it.
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        return self.disk.full()

    @contextmanager
    def _locked(self, file):
        with closing(sqlite3.connect(self.home / file, timeout=60)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            yield


class Team(SetUp):
    """PostgreSQL and Redis, and a data folder for each process."""

    name, serve_options = "team", ("--no-worker",)

    def prepare(self):
        self.postgres = self.enter_context(Postgres(self.disk.folder / "data", self.folder / "postgres.log"))
        self.redis = self.enter_context(Redis(self.folder / "redis.log"))
        shared = {
            "DATABASE_URL": self.postgres.url,
            "CELERY_BROKER_URL": self.redis.url,
            "EVALSITE_SECRET_KEY": secrets.token_hex(32),
        }
        installs = [Install(self.folder / f"machine-{number}", embedded=True) for number in range(WORKERS + 1)]
        for install in installs:
            install.folder.mkdir()
            install.env |= shared
        return installs[0], installs[1:]

    def query(self, sql):
        with psycopg.connect(self.postgres.url) as connection:
            return connection.execute(sql).fetchall()

    def messages_waiting(self):
        return self.redis.client.llen("evalsite:postgres")

    def database_away(self):
        # An immediate shutdown, after which it recovers as from a crash.
        return _stopped(self.postgres, signal.SIGQUIT)

    def broker_away(self):
        return _stopped(self.redis, signal.SIGKILL)

    @contextmanager
    def disk_full(self):
        with self.disk.full():
            yield
        self.postgres.bring_up()


@contextmanager
def _stopped(service, how):
    service.stop(how)
    yield
    service.bring_up()


def _end(process):
    if process.poll() is None:
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.wait()
        for child in family:
            with suppress(psutil.NoSuchProcess):
                child.kill()
