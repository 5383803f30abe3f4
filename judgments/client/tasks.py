"""One piece of an application's work, which may hold many decisions and can be cancelled as a whole."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from secrets import token_hex
from time import time_ns
from typing import Any


def new_id() -> str:
    """Ids that rise with time are quicker to store in a large purpose than random ones."""
    return f"{time_ns() // 1_000_000:012x}{token_hex(10)}"


class Cancelled(Exception):
    """The task was cancelled, so nothing further is asked or dispatched for it."""


class Task:
    def __init__(self, id: str | None = None, scenario: str | None = None) -> None:
        self.id, self.scenario = id, scenario
        # For the application to set; None stays unknown.
        self.succeeded: bool | None = None
        self.is_cancelled = False
        self._open: set[Future[Any]] = set()

    def cancel(self) -> None:
        """From any thread: abort the open requests and stop later dispatch."""
        self.is_cancelled = True
        for request in self._open.copy():
            request.cancel()

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise Cancelled("The task was cancelled.")

    @contextmanager
    def waiting_for(self, request: Future[Any]) -> Iterator[None]:
        """However the wait ends, the request does not outlive it."""
        self._open.add(request)
        try:
            self.raise_if_cancelled()
            yield
        finally:
            self._open.discard(request)
            request.cancel()


current_task: ContextVar[Task | None] = ContextVar("current_task", default=None)
