"""Noticing, with no label, that traffic is no longer what was signed.

A shift counts if it is large enough to matter, larger than the signed days showed among themselves,
and more than chance. So a million records raise nothing that a thousand would not.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate, pairwise
from statistics import median

from django.utils import timezone

from judgments.core.cases import as_text
from judgments.core.figures_as_text import percent
from judgments.purposes.gate.pool import latest_records, of_cohorts
from judgments.purposes.models import Cohort, Record, Tally, Watch
from judgments.purposes.totals import NO_PICK, SCORE_BINS, score_bin
from judgments.purposes.watch.events import Cause, Finding
from judgments.purposes.watch.profiles import Days, Profile, days_of, decode_days

LOOK_BACK = timedelta(days=7)
LEAST_SIGNED, LEAST_NEW = 30, 100
RECORDS_READ = 500
HOUR, DAY = timedelta(hours=1), timedelta(days=1)

Counts = dict[str, int] | dict[int, int]
Shares = dict[str | int, float]


def _moved(ours: Shares, theirs: Shares) -> float:
    """The share that would have to change its label for the two to agree."""
    return sum(abs(ours.get(key, 0) - theirs.get(key, 0)) for key in ours.keys() | theirs.keys()) / 2


def _slid(ours: Shares, theirs: Shares) -> float:
    """The largest difference in the share of scores below any one value."""
    return max(map(abs, accumulate(ours.get(each, 0) - theirs.get(each, 0) for each in range(SCORE_BINS))))


@dataclass(frozen=True)
class Measure:
    cause: Cause
    counts: Callable[[Profile], Counts]
    distance: Callable[[Shares, Shares], float]
    # The least distance that matters.
    material: float
    # Under which of `counts`' keys a record falls.
    keys: Callable[[Record], set[str] | set[int]]

    def shares(self, profile: Profile) -> Shares:
        total = sum((counts := self.counts(profile)).values())
        return {key: count / total for key, count in counts.items() if count}

    def shift(self, profile: Profile, signed: Profile) -> float:
        """The distance, less what chance could explain."""
        sizes = [sum(self.counts(each).values()) for each in (profile, signed)]
        if not all(sizes):
            return 0
        spread, theirs = math.sqrt(1 / sizes[0] + 1 / sizes[1]), self.shares(signed)
        # Three standard errors, or with many labels the mean distance that sampling alone makes, and a margin.
        of_labels = sum(math.sqrt(share * (1 - share) / (2 * math.pi)) for share in theirs.values())
        chance = spread * (max(1.5, of_labels + 0.9) if self.distance is _moved else 1.8)
        return self.distance(self.shares(profile), theirs) - chance


AUTOMATED = "automated"
MEASURES = [
    Measure(
        Cause.COVERAGE,
        lambda each: {AUTOMATED: sum(each.automated.values()), NO_PICK: each.picks.get(NO_PICK, 0)},
        _moved,
        0.10,
        lambda record: {AUTOMATED if label else NO_PICK for label in record.acted_on.values()},
    ),
    Measure(
        Cause.PICKS,
        lambda each: each.automated,
        _moved,
        0.15,
        lambda record: {label for label in record.acted_on.values() if label},
    ),
    Measure(
        Cause.SCORES,
        lambda each: each.scores,
        _slid,
        0.15,
        lambda record: {score_bin(each) for each in [record.probability] if each is not None},
    ),
]


def drift(watch: Watch, cohorts: list[Cohort]) -> Iterator[Finding]:
    signed_days = _signed_days(watch, cohorts)
    signed = Profile.of(signed_days.values())
    if signed.actions < LEAST_SIGNED:
        return
    recent = days_of(cohorts, timezone.now() - LOOK_BACK)
    new = {day: profile.without(signed_days.get(day, Profile())) for day, profile in recent.items()}
    # A few hours of the night are not like a whole day.
    least = max(LEAST_NEW, median(day.actions for day in signed_days.values()) / 2)
    spans = {first: Profile.of(new[day] for day in new if day >= first) for first in reversed(new)}
    spans = {first: span for first, span in spans.items() if span.actions >= least}
    for measure in MEASURES:
        shifts = {first: measure.shift(span, signed) for first, span in spans.items()}
        if max(shifts.values(), default=0) <= measure.material:
            continue
        usual = sorted(measure.shift(day, signed) for day in signed_days.values())
        allowed = max(measure.material, 1.25 * usual[int(0.9 * (len(usual) - 1))])
        if first := next((first for first in spans if shifts[first] > allowed), None):
            for earlier in (day for day in reversed(new) if day < first):
                if measure.shift(new[earlier], signed) <= allowed:
                    break
                first = earlier
            start, since = datetime.fromisoformat(first).replace(tzinfo=UTC), spans[first]
            examples = partial(_examples, measure, cohorts, since, signed, start)
            yield Finding(measure.cause, "", _described(measure, since, signed, start), start, examples)


def silence(cohorts: list[Cohort]) -> Iterator[Finding]:
    """Half as long again as the longest pause of the two weeks before, so that nights and weekends pass."""
    for _, last in latest_records(cohorts, 1):
        if (quiet := timezone.now() - last) <= 2 * HOUR:
            return
        since = (last - 14 * DAY).date().isoformat()
        tallies = Tally.objects.filter(cohort__in=cohorts, by=Tally.By.HOUR, value__gte=since)
        hours = sorted(map(datetime.fromisoformat, set(tallies.values_list("value", flat=True))))
        allowed = HOUR + 1.5 * max((later - hour for hour, later in pairwise(hours)), default=HOUR)
        if not hours or hours[-1] - hours[0] < 7 * DAY:
            allowed = max(allowed, DAY)
        if quiet > allowed:
            text = f"Traffic has stopped. The last record was made on {last:%Y-%m-%d at %H:%M} UTC."
            latest = of_cohorts(Record.objects.filter(at=last), cohorts).values_list("pk", flat=True)
            yield Finding(Cause.SILENCE, "", text, last, latest[:RECORDS_READ].all)


def _signed_days(watch: Watch, cohorts: list[Cohort]) -> Days:
    """A model that had no traffic when it was signed is held to its first whole days."""
    days = decode_days(watch.signed_days)
    if sum(day.actions for day in days.values()) >= LEAST_SIGNED:
        return days
    today = timezone.now().date().isoformat()
    days = {day: profile for day, profile in days_of(cohorts, watch.started_at).items() if day < today}
    if sum(day.actions for day in days.values()) < LEAST_NEW:
        return {}
    watch.signed_days = as_text(days)
    watch.save(update_fields=["signed_days"])
    return days


def _described(measure: Measure, now: Profile, signed: Profile, start: datetime) -> str:
    opening = f"{measure.cause.label}. Since {start:%Y-%m-%d}"
    if measure.cause == Cause.COVERAGE:
        shares = percent(now.coverage), percent(signed.coverage)
        return "{}, {} of actions are automated, against {} at sign-off.".format(opening, *shares)
    distance = percent(measure.distance(measure.shares(now), measure.shares(signed)), 0)
    what = "picks have gone to other labels" if measure.cause == Cause.PICKS else "scores lie elsewhere"
    return f"{opening}, at least {distance} of {what} than at sign-off."


def _examples(
    measure: Measure, cohorts: list[Cohort], now: Profile, signed: Profile, start: datetime
) -> list[int]:
    """The latest records of the kind that has grown most."""
    ours, theirs = measure.shares(now), measure.shares(signed)
    grown = max(ours, key=lambda key: ours[key] - theirs.get(key, 0))
    records = of_cohorts(Record.objects.filter(at__gte=start), cohorts).only("actions", "probability")
    latest = list(records.order_by("-at")[:RECORDS_READ])
    return [record.pk for record in [each for each in latest if grown in measure.keys(each)] or latest]
