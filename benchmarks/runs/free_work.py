"""The batches and runs that a worker could take up."""

from collections.abc import Iterator

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from benchmarks.runs.models import Batch, Run, State


def claimable_batches() -> QuerySet[Batch]:
    """Leases are timed by the database's clock, which all workers share."""
    is_free = Q(leased_until=None) | Q(leased_until__lt=Now())
    return Batch.objects.filter(is_free, is_open=True, backend__stopped_because="")


def runs_wanting_a_worker() -> Iterator[int]:
    """Those with a batch that nobody holds, and those whose last worker died just before it could end them."""
    longest_waiting_first = F("heartbeat_at").asc(nulls_first=True)
    running = Run.objects.filter(state=State.RUNNING, in_process=False).order_by(longest_waiting_first)
    for run_id in running.values_list("pk", flat=True):
        is_held = Batch.objects.filter(backend__run=run_id, is_open=True, leased_until__gte=Now()).exists()
        if not is_held or claimable_batches().filter(backend__run=run_id).exists():
            yield run_id
