"""The state of a watch: holding, overdue or broken."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import Min, Q
from django.utils import timezone

from judgments.core.figures_as_text import counted
from judgments.purposes.models import Draw, Purpose, Review, Watch
from judgments.purposes.watch.events import Cause, halting_alerts, raise_alerts
from judgments.purposes.watch.reviewed import promise, risen_rates
from judgments.purposes.watch.starting import watch_of, watched_attempt

WEEK = timedelta(days=7)
# Reviews fall due this long before they are overdue, so that a weekly habit may slip by a few hours.
GRACE = timedelta(days=1)
TONES = {"holding": "good", "overdue": "warn", "broken": "bad"}

WatchState = Literal["holding", "overdue", "broken"]


@dataclass(frozen=True)
class Watched:
    state: WatchState
    title: str
    text: str
    started_at: datetime
    # Those of the last seven days, and the quota.
    reviews: int
    weekly_reviews: int
    # Unless more is reviewed until then.
    overdue_at: datetime
    # Whether a broken limit sends everything to the fallback, and whether one is doing so now.
    falls_back: bool
    is_falling_back: bool
    # How large a change the quota would catch, and how soon.
    promise: str

    @property
    def tone(self) -> str:
        return TONES[self.state]

    @property
    def is_late(self) -> bool:
        return timezone.now() >= self.overdue_at

    @property
    def is_due(self) -> bool:
        return timezone.now() >= self.overdue_at - GRACE


def assess_watch(purpose: Purpose) -> Watched | None:
    """None outside ENFORCE. It raises the alert for a limit that the reviews show to be broken."""
    if (watch := watch_of(purpose)) is None:
        return None
    if attempt := watched_attempt(purpose):
        raise_alerts(purpose, watch, list(risen_rates(watch, attempt)))
    now, times = timezone.now(), _review_times(watch)
    this_week = sum(at > now - WEEK for at in times)
    overdue_at = watch.started_at + WEEK
    if len(times) >= watch.weekly_reviews:
        overdue_at = max(overdue_at, times[watch.weekly_reviews - 1] + WEEK + GRACE)
    progress = f"The last seven days have {this_week:,} of the {counted(watch.weekly_reviews, 'review')} due."
    breaking = watch.alerts.filter(Q(acknowledged_at=None) | Q(is_ongoing=True), cause=Cause.LIMIT)

    state: WatchState
    if alert := breaking.order_by("pk").first():
        state, text = "broken", alert.text
    elif attempt is None:
        state, text, overdue_at = "overdue", "No limits are set, so nothing is reviewed.", watch.started_at
    elif now >= overdue_at:
        state, text = "overdue", f"Too little is reviewed to tell whether the limits still hold. {progress}"
    else:
        state, text = "holding", f"No limit has been found broken. {progress}"
    return Watched(
        state=state,
        title=state.capitalize(),
        text=text,
        started_at=watch.started_at,
        reviews=this_week,
        weekly_reviews=watch.weekly_reviews,
        overdue_at=overdue_at,
        falls_back=watch.falls_back,
        is_falling_back=state == "broken" and halting_alerts(purpose).exists(),
        promise=promise(attempt, watch.weekly_reviews) if attempt else "",
    )


def _review_times(watch: Watch) -> list[datetime]:
    """Newest first, and only up to the first draw without a label: skipping the hard ones meets no quota."""
    since = timezone.now() - WEEK - GRACE
    reviews = Review.objects.filter(draw__watches=watch, draw__state__in=Draw.REVIEWED, at__gte=since)
    waiting = watch.draws.filter(state__in=Draw.UNLABELLED, attempt=watch.purpose.attempt_id)
    if gap := waiting.aggregate(first=Min("pk"))["first"]:
        reviews = reviews.filter(draw__lt=gap)
    first_labels = reviews.filter(kind__in=(Review.Kind.FIRST, Review.Kind.CARRIED))
    return sorted(dict(first_labels.values_list("draw", "at")).values(), reverse=True)
