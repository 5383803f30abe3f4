"""Verdicts asked for in the browser or by API are reached by a worker."""

from contextlib import suppress

from celery import shared_task
from django.db import connections, transaction

from judgments.core.errors import InputError
from judgments.verdicts.models import StoredVerdict
from judgments.verdicts.work import reach_verdict


def wake_worker(stored: StoredVerdict) -> None:
    """If the broker is away, the request still stands."""
    transaction.on_commit(lambda: work_on_verdict.apply_async([stored.pk], retry=False), robust=True)


@shared_task(name="verdicts.work_on_verdict")  # type: ignore[untyped-decorator]
def work_on_verdict(verdict_id: int) -> None:
    try:
        # Bad input is already on the verdict's page, and is no matter for the log.
        with suppress(InputError, StoredVerdict.DoesNotExist):
            reach_verdict(StoredVerdict.objects.get(pk=verdict_id))
    finally:
        connections.close_all()
