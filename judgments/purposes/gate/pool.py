"""Which records an attempt may count."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet

from judgments.core.decisions import Mode, Status
from judgments.core.rule import ALLOW
from judgments.purposes.models import Attempt, Cohort, Record
from judgments.purposes.traffic.totals import FAILED

# Another version or model is taken to be gone once this many records have arrived without it.
RECENT_ARRIVALS = 200


def pool(attempt: Attempt, cohorts: Iterable[Cohort] | None = None) -> list[Cohort]:
    cohorts = Cohort.objects.filter(purpose=attempt.purpose_id) if cohorts is None else cohorts
    judged = [each for each in cohorts if each.version == attempt.version and each.mode != Mode.OFF]
    of_its_kind = [each for each in judged if bool(each.stand_in) == attempt.is_practice]
    return served_by(attempt.served_model, of_its_kind)


def served_by(model: str, cohorts: list[Cohort]) -> list[Cohort]:
    """A failed call names no model, or the alias asked for. Leaving it out would hide every failure."""
    answering = {(each.version, each.model) for each in cohorts if each.model and each.status not in FAILED}
    return [
        each
        for each in cohorts
        if each.model == model
        or (each.status != Status.DECIDED and (each.version, each.model) not in answering)
    ]


def reviewable(attempt: Attempt) -> list[Cohort]:
    """The cohorts to draw from. Only a guard acts on what it has not decided."""
    statuses = set(Status) if attempt.is_guard else {Status.DECIDED}
    if attempt.fallback != ALLOW:
        # What a guard skips goes ahead unjudged. It must not be credited with stopping that.
        statuses.discard(Status.SKIPPED)
    return [each for each in pool(attempt) if each.status in statuses and each.size > each.first_position]


def undrawn(attempt: Attempt, scenario: str | None) -> QuerySet[Record]:
    """Hand-picked and extra draws stay among a main draw's records: taking them out would bias it."""
    records = Record.objects.filter(is_archived=False).defer("input", "recommendation")
    if scenario is None:
        stream = attempt.draws.filter(main_from__isnull=False)
    else:
        stream = attempt.draws.filter(number__isnull=False, scenario=scenario)
        records = records.filter(scenario=scenario)
    records = records.exclude(Exists(stream.filter(record=OuterRef("pk"))))
    return records.exclude(Exists(stream.filter(run_id=OuterRef("run_id"))))


def recent_outsider(attempt: Attempt, cohorts: list[Cohort]) -> Cohort | None:
    """Traffic of another version or model that has lately arrived after, or among, the pool's."""
    live = [cohort for cohort in cohorts if cohort.is_live]
    ours = pool(attempt, live)
    others = [cohort for cohort in live if cohort not in ours]
    if not ours or not others:
        return None
    latest = max(others, key=lambda cohort: cohort.last_arrival)
    arrivals = max(cohort.last_arrival for cohort in live)
    first = min(cohort.first_arrival for cohort in ours)
    return latest if latest.last_arrival > max(first, arrivals - RECENT_ARRIVALS) else None
