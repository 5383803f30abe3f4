"""The limits on latency and failures, judged on the latest traffic so that good weeks hide no bad day."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter

from judgments.purposes.gate.assessment import broken_service_limits
from judgments.purposes.gate.pool import Pool, of_cohorts
from judgments.purposes.models import Attempt, Record, Tally
from judgments.purposes.totals import FAILED, Figures, Totals
from judgments.purposes.watch.events import MAX_RECORDS, Cause, Finding

# Fewer calls than this say too little, so earlier days are added.
LEAST_CALLS = 100


def broken_lately(pool: Pool) -> Iterator[Finding]:
    """The latest calls must be over the limit, and either the whole pool too or by more than chance."""
    attempt, (first_day, latest) = pool.attempt, _latest_days(pool)
    for blocker in broken_service_limits(attempt, latest):
        in_pool = (each.code for each in broken_service_limits(attempt, pool.figures()))
        if _is_beyond_chance(attempt, blocker.code, latest) or blocker.code in in_pool:
            start = datetime.fromisoformat(first_day).replace(tzinfo=UTC)
            records = of_cohorts(Record.objects.filter(at__gte=start), pool.cohorts).order_by("-at")
            if blocker.code == "latency":
                records = records.filter(elapsed_ms__gt=attempt.max_p95_ms)
            else:
                records = records.filter(status__in=FAILED)
            text = f"A limit is broken. Since {first_day}: {blocker.text}"
            examples = records.values_list("pk", flat=True)[:MAX_RECORDS]
            yield Finding(Cause.LIMIT, blocker.code, text, start, examples.all)


def _latest_days(pool: Pool) -> tuple[str, Figures]:
    cohorts, figures, first_day = {cohort.pk: cohort for cohort in pool.cohorts}, Figures(), ""
    days = Tally.days_since(pool.since, pool.cohorts)
    for first_day, tallies in groupby(days.order_by("-value"), attrgetter("value")):
        for tally in tallies:
            figures.add(cohorts[tally.cohort_id], Totals.of(tally))
        if figures.counts["calls"] >= LEAST_CALLS:
            return first_day, figures
    return first_day, figures


def _is_beyond_chance(attempt: Attempt, code: str, figures: Figures) -> bool:
    """By three standard errors."""
    if code == "latency":
        share, over = 0.05, sum(count for ms, count in figures.latencies.items() if ms > attempt.max_p95_ms)
    else:
        share, over = attempt.max_failure_rate, figures.counts["failed_calls"]
    expected = share * figures.counts["calls"]
    return over > expected + 3 * math.sqrt(expected * (1 - share))
