"""What the reviews of recent traffic show, and how soon they would show a change."""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from judgments.core.figures_as_text import counted, percent
from judgments.core.statistics import changes
from judgments.purposes.gate.rates import is_among
from judgments.purposes.models import Attempt, Draw, Record, Watch
from judgments.purposes.terms import RATE_TITLES, limited_rates
from judgments.purposes.watch.events import REVIEWED, Cause, Finding

# The rises that a promise speaks of, as multiples of the limit.
RISES = (5, 3, 2)
REVIEWS_FOR_SHARES = 500


class Labelled(NamedTuple):
    pk: int
    record: int
    scenario: str
    answer: str | None
    label: str


def labelled(draws: QuerySet[Draw], count: int) -> list[Labelled]:
    """The latest ones, oldest first. A draw whose input was lost says nothing about the model."""
    latest = draws.filter(state__in=Draw.REVIEWED).order_by("-pk")
    rows = latest.values_list("pk", "record", "record__scenario", "answer", "label")[:count]
    return [Labelled(*row) for row in rows][::-1]


def among(attempt: Attempt, rate: str, rows: list[Labelled]) -> list[Labelled]:
    return [row for row in rows if is_among(attempt, rate, row.answer, row.label)]


def risen_rates(watch: Watch, attempt: Attempt) -> Iterator[Finding]:
    """Each limit has a detector for all traffic, and one for each scenario that must meet it by itself."""
    limits = limited_rates(attempt.terms.limits)
    # The detector has long forgotten whatever lies further back.
    rows = labelled(watch.draws.all(), int(changes.threshold(min(limits.values()))))
    is_wrong = {pair: attempt.is_error(*pair) for pair in {(row.answer, row.label) for row in rows}}
    for rate, limit in limits.items():
        of_rate = among(attempt, rate, rows)
        for scenario in [None, *attempt.scenarios]:
            subject = f"{REVIEWED}{rate}:{scenario or ''}"
            after = watch.restarts.get(subject, 0)
            sample = [row for row in of_rate if row.pk > after and scenario in (None, row.scenario)]
            if rise := changes.first_rise([is_wrong[row.answer, row.label] for row in sample], limit):
                since = sample[rise.began : rise.noticed + 1]
                mistakes = [row.record for row in since if is_wrong[row.answer, row.label]]
                text = (
                    f"A limit is broken. {RATE_TITLES[rate]}{f' in {scenario}' if scenario else ''}: "
                    f"{counted(len(mistakes), 'mistake')} in a run of {len(since):,} reviews "
                    f"of recent traffic, against a limit of {percent(limit)}."
                )
                yield Finding(Cause.LIMIT, subject, text, _first_made(mistakes), mistakes.copy)


def promise(attempt: Attempt, weekly_reviews: int) -> str:
    """For each limit, in plain words, how large a rise this quota would catch and how soon."""
    rows, sentences = labelled(attempt.stream(), REVIEWS_FOR_SHARES), []
    for rate, limit in limited_rates(attempt.terms.limits).items():
        # Only actions that should be denied count towards false approvals, and so on.
        share = (len(among(attempt, rate, rows)) + 0.5) / (len(rows) + 0.5) if rows else 0.5
        rises = []
        for risen in (changes.times(limit, multiple) for multiple in RISES):
            reviews = math.ceil(changes.median_reviews_to_notice(risen, limit) / share)
            rises.append(f"to {percent(risen, 0 if risen >= 0.1 else 2)} in {_time(reviews / weekly_reviews)}")
        sentences.append(
            f"{RATE_TITLES[rate]}, limited to {percent(limit)}: {counted(weekly_reviews, 'review')} a week "
            f"would typically catch a rise {rises[0]}, {rises[1]} and {rises[2]}."
        )
    return " ".join(sentences)


def _time(weeks: float) -> str:
    return counted(math.ceil(weeks * 7), "day") if weeks <= 3 else counted(math.ceil(weeks), "week")


def _first_made(records: list[int]) -> datetime:
    return Record.objects.filter(pk__in=records).only("at").earliest("at").at
