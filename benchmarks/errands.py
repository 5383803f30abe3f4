"""Long work that a person asks for and a worker carries out, such as an import. Interrupted, it starts over."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Generic, Self, TypeVar

import msgspec
from django.db import DatabaseError, InterfaceError, connection, models
from django.db.models.functions import Now
from django.utils import timezone

from benchmarks.datasets.columns import Doubt
from judgments.core.cases import as_text
from judgments.core.errors import InputError, Problem
from judgments.jobs import Turn

logger = logging.getLogger(__name__)

# After so long without a sign of life, whoever was carrying an errand out counts as dead.
SILENCE = timedelta(seconds=15)
BEAT_EVERY_S = 1
MOST_DEATHS = 2

_TOO_MUCH = Problem(f"A worker died over this {MOST_DEATHS + 1} times.", "Check the workers' memory and log.")
_BROKEN = Problem("This failed through no fault of yours.", "The log says why. Try again.")


class Errand(models.Model):
    class State(models.TextChoices):
        # Its files are still being copied into the database.
        ARRIVING = "arriving"
        WAITING = "waiting"
        WORKING = "working"
        DONE = "done"
        REFUSED = "refused"

    state = models.TextField(choices=State.choices, default=State.ARRIVING, db_index=True)
    lease = models.UUIDField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    # How often a worker has died over it.
    deaths = models.PositiveSmallIntegerField(default=0)
    # A list, as JSON text.
    problems_json = models.TextField(default="[]")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    @classmethod
    def wanting_a_worker(cls) -> "models.QuerySet[Self]":
        abandoned = models.Q(state=cls.State.WORKING, heartbeat_at__lt=Now() - SILENCE)
        return cls._default_manager.filter(models.Q(state=cls.State.WAITING) | abandoned).order_by("pk")

    @property
    def is_over(self) -> bool:
        return self.state in (self.State.DONE, self.State.REFUSED)

    @property
    def has_worker(self) -> bool:
        is_heard = self.heartbeat_at is not None and timezone.now() - self.heartbeat_at < SILENCE
        return self.state == self.State.WORKING and is_heard

    @property
    def problems(self) -> list[Problem]:
        stored = msgspec.json.decode(self.problems_json)
        return [msgspec.convert(each, Doubt if "offers" in each else Problem) for each in stored]


AnErrand = TypeVar("AnErrand", bound=Errand)
# Values for an errand's fields.
Facts = dict[str, object]


class Interrupted(BaseException):
    """The worker is shutting down, or the errand is no longer its own."""


class Claim(Generic[AnErrand]):
    """One worker's hold on an errand."""

    def __init__(self, errand: AnErrand, turn: Turn | None) -> None:
        self.errand, self._turn = errand, turn
        # Empty once the hold is lost.
        self.row = type(errand)._default_manager.filter(pk=errand.pk, lease=errand.lease)
        self._progress: dict[str, int] = {}
        self._is_lost = False

    @classmethod
    def take(cls, model: type[AnErrand], pk: int, turn: Turn | None) -> Self | None:
        """Of two workers that race for an errand, only one changes its row."""
        free = model.wanting_a_worker().filter(pk=pk)
        if not (errand := free.first()):
            return None
        unchanged = free.filter(state=errand.state, lease=errand.lease)
        errand.lease, errand.deaths = uuid.uuid4(), errand.deaths + (errand.state == Errand.State.WORKING)
        is_mine = unchanged.update(
            state=Errand.State.WORKING, heartbeat_at=Now(), lease=errand.lease, deaths=errand.deaths
        )
        return cls(errand, turn) if is_mine else None

    def carry_out(self, work: Callable[[Self], Facts]) -> bool:
        """What `work` returns is stored in one step with the end. Returns whether the errand has ended."""
        try:
            if self.errand.deaths > MOST_DEATHS:
                raise InputError(_TOO_MUCH)
            with self._kept_alive():
                facts = work(self)
        except Interrupted:
            self.row.update(state=Errand.State.WAITING, lease=None)
            return False
        except InputError as error:
            return self._end(Errand.State.REFUSED, {"problems_json": as_text(error.problems)})
        except Exception:
            logger.exception("%s failed.", self.errand)
            return self._end(Errand.State.REFUSED, {"problems_json": as_text([_BROKEN])})
        return self._end(Errand.State.DONE, facts)

    def go_on(self, **progress: int) -> None:
        """Raises `Interrupted` if the work is to stop. The progress is stored with the next sign of life."""
        self._progress = self._progress | progress
        if self._is_lost or (self._turn and self._turn.should_stop()):
            raise Interrupted

    def _end(self, state: Errand.State, facts: Facts) -> bool:
        return bool(self.row.update(state=state, **self._progress, **facts))

    @contextmanager
    def _kept_alive(self) -> Iterator[None]:
        """By a thread of its own, since some steps report nothing for long."""
        is_over = threading.Event()
        beating = threading.Thread(target=self._beat, args=[is_over], daemon=True)
        beating.start()
        try:
            yield
        finally:
            is_over.set()
            beating.join()

    def _beat(self, is_over: threading.Event) -> None:
        while not is_over.wait(BEAT_EVERY_S):
            with suppress(DatabaseError, InterfaceError):
                self._is_lost = not self.row.update(heartbeat_at=Now(), **self._progress)
        connection.close()
