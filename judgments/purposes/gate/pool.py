"""Which records an attempt may count."""

from collections.abc import Iterable

from judgments.core.decisions import Mode, Status
from judgments.core.telemetry import ALLOW
from judgments.purposes.models import Attempt, Cohort

# Another version or model is taken to be gone once this many records have arrived without it.
RECENT_ARRIVALS = 200


def pool(attempt: Attempt, cohorts: Iterable[Cohort] | None = None) -> list[Cohort]:
    cohorts = Cohort.objects.filter(purpose=attempt.purpose_id) if cohorts is None else cohorts
    return [cohort for cohort in cohorts if is_in_pool(attempt, cohort)]


def is_in_pool(attempt: Attempt, cohort: Cohort) -> bool:
    # A call that failed names no model. Leaving it out would hide every failure.
    return (
        cohort.version == attempt.version
        and (cohort.model == attempt.served_model or cohort.is_unanswered)
        and cohort.mode != Mode.OFF
        and bool(cohort.stand_in) == attempt.is_practice
    )


def reviewable(attempt: Attempt) -> list[Cohort]:
    """Only a guard acts on what it has not decided."""
    statuses = set(Status) if attempt.is_guard else {Status.DECIDED}
    if attempt.fallback != ALLOW:
        # What a guard skips goes ahead unjudged. It must not be credited with stopping that.
        statuses.discard(Status.SKIPPED)
    return [cohort for cohort in pool(attempt) if cohort.status in statuses]


def newcomer(attempt: Attempt, cohorts: list[Cohort]) -> Cohort | None:
    """Traffic of another version or model that has lately arrived after, or among, the pool's."""
    live = [cohort for cohort in cohorts if cohort.is_live]
    ours = [cohort.first_arrival for cohort in live if is_in_pool(attempt, cohort)]
    others = [cohort for cohort in live if not is_in_pool(attempt, cohort)]
    if not ours or not others:
        return None
    latest = max(others, key=lambda cohort: cohort.last_arrival)
    arrivals = max(cohort.last_arrival for cohort in live)
    return latest if latest.last_arrival > max(min(ours), arrivals - RECENT_ARRIVALS) else None
