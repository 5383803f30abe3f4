"""Verdicts that were asked for in the browser or by API, as work for a worker."""

from contextlib import suppress

from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from judgments.core.errors import InputError
from judgments.jobs import Job
from judgments.verdicts.models import SILENCE, State, StoredVerdict
from judgments.verdicts.work import reach_verdict


def _wanting_a_worker() -> QuerySet[StoredVerdict]:
    abandoned = Q(state=State.JUDGING, heartbeat_at__lt=Now() - SILENCE, retries_left__gt=0)
    return StoredVerdict.objects.filter(Q(state=State.WAITING) | abandoned).order_by("pk")


def claim(pk: int) -> StoredVerdict | None:
    """Of two workers that race for a verdict, only one changes its row."""
    free = _wanting_a_worker().filter(pk=pk)
    if not (stored := free.first()):
        return None
    unchanged = free.filter(state=stored.state, retries_left=stored.retries_left)
    if stored.state == State.JUDGING:
        stored.retries_left -= 1
    is_mine = unchanged.update(state=State.JUDGING, heartbeat_at=Now(), retries_left=stored.retries_left)
    return stored if is_mine else None


def work_on_verdict(pk: int) -> None:
    # Bad input is shown on the verdict's page, and does not belong in the log.
    with suppress(InputError):
        if stored := claim(pk):
            reach_verdict(stored)


# A verdict cannot be paused, so a worker that shuts down finishes it first.
VERDICTS = Job(
    "verdict", lambda: _wanting_a_worker().values_list("pk", flat=True), lambda pk, turn: work_on_verdict(pk)
)
