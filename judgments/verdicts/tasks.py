"""Verdicts asked for in the browser or by API are reached by a worker."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from celery import shared_task
from django.db import connections, transaction
from django.utils import timezone

from judgments.core.errors import InputError
from judgments.verdicts.models import State, StoredVerdict
from judgments.verdicts.work import reach_verdict

logger = logging.getLogger(__name__)

PATIENCE = timedelta(seconds=10)
# Verdicts that one worker process reaches side by side.
SLOTS = 4

# Threads of their own, because a verdict can take many minutes and must not keep runs from Celery's.
judging_threads = ThreadPoolExecutor(SLOTS, "verdict")


def wake_worker(stored: StoredVerdict) -> None:
    """If the broker is away, the request still stands and the sweeper sends the message later."""
    transaction.on_commit(lambda: work_on_verdict.apply_async([stored.pk], retry=False), robust=True)


def resend_waiting_verdicts() -> None:
    """Only those that nobody has started: to ask a judge a second time is the user's decision."""
    overdue = StoredVerdict.objects.filter(state=State.WAITING, heartbeat_at__lt=timezone.now() - PATIENCE)
    for stored in overdue.only("pk"):
        if overdue.filter(pk=stored.pk).update(heartbeat_at=timezone.now()):
            wake_worker(stored)


@shared_task(name="verdicts.work_on_verdict")  # type: ignore[untyped-decorator]
def work_on_verdict(verdict_id: int) -> None:
    judging_threads.submit(_judge, verdict_id)


def _judge(verdict_id: int) -> None:
    try:
        reach_verdict(StoredVerdict.objects.get(pk=verdict_id))
    except (InputError, StoredVerdict.DoesNotExist):
        # Bad input is already on the verdict's page, and is no matter for the log.
        pass
    except Exception:
        logger.exception("Verdict %s could not be reached.", verdict_id)
    finally:
        connections.close_all()
