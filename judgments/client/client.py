"""The one object that an application makes."""

import asyncio
import atexit
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Self, Unpack

from judgments.client.choices import Recorder, Router, Selector
from judgments.client.guards import Guard, Publisher
from judgments.client.link import Link, Observer
from judgments.client.options import Options
from judgments.client.tasks import Task, current_task, new_id
from judgments.core.telemetry import Outcome


class Client:
    """Without a `url` it sends nothing, and each purpose stays as the caller configured it.

    Make the client and its purposes once, at start-up; they are safe to share between threads and loops.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        observers: Iterable[Observer] = (),
        refresh_s: float = 10,
        queue_size: int = 10_000,
    ) -> None:
        self._link = Link(url, token, list(observers), refresh_s, queue_size)
        atexit.register(self.close)

    def guard(self, purpose: str, **options: Unpack[Options]) -> Guard:
        """May an action go ahead? Without a decision it is denied, unless the fallback says otherwise."""
        options.setdefault("definition", "tool-guard")
        return Guard(self._link, purpose, **options)

    def publisher(self, purpose: str, **options: Unpack[Options]) -> Publisher:
        """May a text be shown? Without a decision it is withheld."""
        return Publisher(self._link, purpose, **options)

    def router(self, purpose: str, **options: Unpack[Options]) -> Router:
        """Which one? Without a decision the original stays."""
        return Router(self._link, purpose, **options)

    def selector(self, purpose: str, **options: Unpack[Options]) -> Selector:
        """Which of these? Without a decision all stay."""
        return Selector(self._link, purpose, **options)

    def recorder(self, purpose: str, **options: Unpack[Options]) -> Recorder:
        """A judgment after the fact, which never changes anything."""
        return Recorder(self._link, purpose, **options)

    @contextmanager
    def task(self, id: str | None = None, *, scenario: str | None = None) -> Iterator[Task]:
        """Join the decisions made inside under the task's id, and send the outcome and end-to-end time."""
        task, started = Task(id or new_id(), scenario), perf_counter()
        outer = current_task.set(task)
        try:
            yield task
        except BaseException:
            task.succeeded = False
            raise
        finally:
            current_task.reset(outer)
            elapsed_ms = (perf_counter() - started) * 1000
            self._link.report(Outcome(task.id, succeeded=task.succeeded, end_to_end_ms=elapsed_ms))

    @property
    def dropped(self) -> int:
        """How many lines this process has lost: to a full queue, to a refusal, or on closing."""
        return self._link.process.outbox.dropped

    def flush(self, timeout_s: float = 5) -> bool:
        """Wait until Evalsite has acknowledged all that is queued, and say whether it has."""
        return self._link.flush(timeout_s)

    def close(self, timeout_s: float = 5) -> None:
        atexit.unregister(self.close)
        self._link.close(timeout_s)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await asyncio.to_thread(self.close)
