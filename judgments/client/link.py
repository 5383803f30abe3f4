"""The client's own thread. All requests run on its loop, so callers may be synchronous or on any loop."""

import asyncio
import os
import selectors
import ssl
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import httpx

from judgments.client.outbox import Outbox, Queued, log
from judgments.client.workers import close_with_worker
from judgments.core.backends.base import Backend
from judgments.core.errors import InputError
from judgments.core.json_text import as_json
from judgments.core.telemetry import Line

Result = TypeVar("Result")
Observer = Callable[[Line], object]
Starter = Callable[["Process"], object]


class Process:
    """All that does not survive a fork: the thread, its connections and the queue."""

    def __init__(self, url: str | None, token: str | None, tls: ssl.SSLContext | bool, queue_size: int) -> None:
        self.pid = os.getpid()
        self.outbox = Outbox(queue_size)
        self.backends: list[Backend] = []
        self.http: httpx.AsyncClient | None = None
        self._loop = _new_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="evalsite-client", daemon=True)
        self._thread.start()
        self._chores: list[Future[None]] = []
        if url is not None:
            headers = {"Authorization": f"Bearer {token}"}
            self.http = httpx.AsyncClient(base_url=f"{url}/api/v1/", headers=headers, timeout=10, verify=tls)
            self.keep_running(self.outbox.keep_sending(self.http))

    def submit(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def keep_running(self, chore: Coroutine[Any, Any, None]) -> None:
        self._chores.append(self.submit(chore))

    def stop(self, timeout_s: float) -> None:
        self.submit(self._let_go(timeout_s)).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.outbox.abandon()

    async def _let_go(self, timeout_s: float) -> None:
        """Decisions that are under way get this long to end."""
        for chore in self._chores:
            chore.cancel()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*others, return_exceptions=True), timeout_s)
        for backend in self.backends:
            await backend.close()
        if self.http:
            await self.http.aclose()


class Link:
    def __init__(
        self, url: str | None, token: str | None, observers: list[Observer], refresh_s: float, queue_size: int
    ) -> None:
        if url is not None and not url.startswith(("http://", "https://")):
            raise InputError("Evalsite's address must start with http:// or https://.")
        if url is not None and not (token and token.isascii() and token.isprintable() and " " not in token):
            raise InputError("The client needs a token: make one with `evalsite token NAME --role ingest`.")
        if refresh_s <= 0 or queue_size < 1:
            raise InputError("`refresh_s` and `queue_size` must be above 0.")
        self.observers, self.refresh_s = observers, refresh_s
        self.is_closed = False
        self.url = url and url.rstrip("/")
        # The certificates are read once, and not again on a forked worker's first call.
        tls = httpx.create_ssl_context() if url else True
        self._new_process = partial(Process, self.url, token, tls, queue_size)
        # A parent's stays referenced: collecting it would close sockets that the parent still uses.
        self._processes = [self._new_process()]
        self._starters: list[Starter] = []
        self._lock = threading.Lock()
        if url:
            close_with_worker(self.close)

    @property
    def process(self) -> Process:
        if self._processes[-1].pid != os.getpid() and not self.is_closed:
            self._start_after_fork()
        return self._processes[-1]

    def start(self, starter: Starter) -> None:
        """Call it now, and again in each process that is forked from this one. It must not wait."""
        starter(self.process)
        self._starters.append(starter)

    def submit(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        if self.is_closed:
            work.close()
            raise RuntimeError("The Evalsite client is closed.")
        return self.process.submit(work)

    def report(self, line: Line) -> None:
        """Queue the line and show it to the observers. Nothing here can fail the caller."""
        process, purpose = self.process, getattr(line, "purpose", None)
        if process.http and self.is_closed:
            process.outbox.drop(purpose, "the client is closed")
        elif process.http:
            close_with_worker(self.close)
            try:
                process.outbox.put(Queued(purpose, as_json(line)))
            except (TypeError, ValueError) as error:
                process.outbox.drop(purpose, repr(error))
        for observer in self.observers:
            try:
                observer(line)
            except Exception:
                log.exception("An observer failed.")

    def flush(self, timeout_s: float) -> bool:
        return not self.is_closed and self.submit(self.process.outbox.flush(timeout_s)).result()

    def close(self, timeout_s: float) -> None:
        is_running = not self.is_closed and self._processes[-1].pid == os.getpid()
        if is_running:
            self.flush(timeout_s)
        self.is_closed = True
        if is_running:
            self.process.stop(timeout_s)

    def _start_after_fork(self) -> None:
        with self._lock:
            if self._processes[-1].pid != os.getpid():
                process = self._new_process()
                for starter in self._starters:
                    starter(process)
                self._processes.append(process)


def _new_loop() -> asyncio.AbstractEventLoop:
    """Not on epoll, which a forked child shares with its parent and would unregister its sockets from."""
    if hasattr(os, "fork"):
        return asyncio.SelectorEventLoop(selectors.PollSelector())
    return asyncio.new_event_loop()
