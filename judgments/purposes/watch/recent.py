"""The traffic that a watch's reviews are drawn from."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.utils import timezone

from judgments.purposes.gate.pool import ActionId, Pool, of_cohorts
from judgments.purposes.models import Record

# The latest day of traffic. Earlier ones come in only once it has all been drawn.
SPANS = [timedelta(days=days) for days in (1, 2, 4, 7)]


class RecentPool(Pool):
    def __init__(self, whole: Pool, since: datetime) -> None:
        vars(self).update(vars(whole))
        self.since = since

    def drawn(self, scenario: str | None) -> set[ActionId]:
        return set(self.attempt.stream().filter(record__at__gte=self.since).values_list("record", "item"))


def recent_pools(pool: Pool) -> Iterator[RecentPool]:
    """Ever wider, and none that reaches back more than a week."""
    now = timezone.now()
    earliest = max(pool.since, now - SPANS[-1])
    records = of_cohorts(Record.objects.filter(at__gte=earliest), pool.drawable_cohorts())
    if latest := records.order_by("-at").values_list("at", flat=True).first():
        starts = {max(min(latest, now) - span, earliest) for span in SPANS}
        yield from (RecentPool(pool, since) for since in sorted(starts, reverse=True))
