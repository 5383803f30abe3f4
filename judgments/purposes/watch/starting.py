"""Starting a watch, and changing its terms."""

from dataclasses import dataclass
from datetime import timedelta

from judgments.core.cases import as_text
from judgments.core.errors import InputError, Problem
from judgments.purposes import audit
from judgments.purposes.conflicts import ConflictError
from judgments.purposes.gate.pool import cohorts_of
from judgments.purposes.models import Attempt, Cohort, Purpose, Watch
from judgments.purposes.terms import RECENT_DAYS
from judgments.purposes.watch.profiles import days_of

MAX_WEEKLY_REVIEWS = 10_000


@dataclass(frozen=True)
class WatchTerms:
    """What is None stays as it was under the purpose's last watch."""

    weekly_reviews: int | None = None
    falls_back: bool | None = None

    def __post_init__(self) -> None:
        if self.weekly_reviews is not None and not 1 <= self.weekly_reviews <= MAX_WEEKLY_REVIEWS:
            cause = f"Give 1 to {MAX_WEEKLY_REVIEWS:,} reviews a week."
            raise InputError(Problem(cause, field="weekly_reviews"))

    def apply_to(self, watch: Watch) -> None:
        watch.weekly_reviews = self.weekly_reviews or watch.weekly_reviews
        watch.falls_back = watch.falls_back if self.falls_back is None else self.falls_back


def watch_of(purpose: Purpose) -> Watch | None:
    """None outside ENFORCE. A purpose that an earlier release enforced gets its watch here."""
    if (enforcement := purpose.enforcement) is None:
        return None
    if watch := purpose.watches.filter(enforcement=enforcement).first():
        return watch
    watch = next_watch(purpose)
    terms = {"weekly_reviews": watch.weekly_reviews, "falls_back": watch.falls_back}
    start = {"started_at": enforcement.at, "signed_days": signed_days(purpose)}
    return purpose.watches.get_or_create(enforcement=enforcement, defaults=terms | start)[0]


def next_watch(purpose: Purpose) -> Watch:
    """Not yet stored, and on the terms of the last one."""
    last = purpose.watches.order_by("pk").last() or Watch()
    return Watch(purpose=purpose, weekly_reviews=last.weekly_reviews, falls_back=last.falls_back)


def lasting_watch(purpose: Purpose, attempt: Attempt | None) -> Watch | None:
    """The present one, if the attempt is of its version and model: signing again must clear nothing."""
    watched = watched_attempt(purpose)
    return watch_of(purpose) if attempt and watched and attempt in watched.alike() else None


def begin(watch: Watch, purpose: Purpose) -> None:
    """Stores the watch. Call it once the purpose has its new enforcement."""
    assert purpose.enforcement is not None
    watch.started_at = watch.started_at if watch.pk else purpose.enforcement.at
    watch.enforcement, watch.signed_days = purpose.enforcement, signed_days(purpose)
    watch.save()


def watched_attempt(purpose: Purpose) -> Attempt | None:
    """The one whose limits are watched. An override may come before any limits are set."""
    enforcement = purpose.enforcement
    # Where it cites the current one, that is not read a second time.
    cited = enforcement.attempt if enforcement and enforcement.attempt_id != purpose.attempt_id else None
    return next((each for each in (cited, purpose.attempt) if each and not each.is_practice), None)


def watched_cohorts(purpose: Purpose) -> list[Cohort]:
    live, attempt = purpose.live_cohorts, watched_attempt(purpose)
    return cohorts_of(attempt, live) if attempt else live


def signed_days(purpose: Purpose) -> str:
    """The traffic of the days that led up to the enforcement."""
    assert purpose.enforcement is not None
    attempt, signed_at = watched_attempt(purpose), purpose.enforcement.at
    since = signed_at - timedelta(days=attempt.recent_days if attempt else RECENT_DAYS)
    days, last_day = days_of(watched_cohorts(purpose), since), signed_at.date().isoformat()
    return as_text({day: days[day] for day in days if day <= last_day})


def change_terms(purpose: Purpose, admin: str, terms: WatchTerms) -> None:
    with purpose.locked():
        if (watch := watch_of(purpose)) is None:
            raise ConflictError("Only an enforced purpose has a watch. Its terms are set at sign-off.")
        before = described(watch)
        terms.apply_to(watch)
        if described(watch) != before:
            watch.save()
            audit.log(purpose, audit.Action.WATCH, admin, f"Now {described(watch)}. Before, {before}.")


def described(watch: Watch) -> str:
    effect = "sends everything to the fallback" if watch.falls_back else "raises an alert only"
    return f"{watch.weekly_reviews:,} reviews a week, and a broken limit {effect}"
