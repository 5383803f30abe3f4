"""Which records an attempt may count: the recent ones of its version and model."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, time, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from judgments.core.decisions import Mode, Status
from judgments.core.rule import ALLOW
from judgments.purposes.actions import Actions
from judgments.purposes.models import Attempt, AuditEvent, Cohort, Draw, Record, Tally
from judgments.purposes.totals import FAILED, Figures, Totals

# Another version or model is taken to be gone once this many records have been made without it.
LATEST_RECORDS = 200
# Up to this many recent records are quicker to list than to find by trying positions.
FEW_RECORDS = 2_000

# A record's primary key, and the key of one of its actions.
ActionId = tuple[int, str]


class Pool:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.all_cohorts = list(Cohort.objects.filter(purpose=attempt.purpose_id))
        self.cohorts = cohorts_of(attempt, self.all_cohorts)
        first_day = timezone.now() - timedelta(days=attempt.recent_days)
        self.since = datetime.combine(first_day, time(), first_day.tzinfo)
        rollbacks = AuditEvent.objects.filter(action=AuditEvent.Action.ROLLBACK, attempt__in=attempt.alike())
        # Whoever rolled back did not trust what had been seen until then.
        self.rollback = rollbacks.filter(at__gt=self.since).order_by("pk").last()
        if self.rollback:
            self.since = self.rollback.at

    def figures(self) -> Figures:
        """Of whole days, so the day of a rollback is still in them."""
        days, first = Tally.objects.filter(by=Tally.By.DAY), self.since.date().isoformat()
        older = {each.pk: each for each in self.cohorts if days.filter(cohort=each, value__lt=first).exists()}
        figures = Figures.of(cohort for cohort in self.cohorts if cohort.pk not in older)
        for day in days.filter(cohort__in=older, value__gte=first):
            figures.add(older[day.cohort_id], Totals.of(day))
        return figures

    def draws(self) -> QuerySet[Draw]:
        """The server's draws that are evidence today."""
        return self.attempt.stream().filter(record__at__gte=self.since)

    def drawable_cohorts(self) -> list[Cohort]:
        # What a guard skips goes ahead unjudged. It must not be credited with stopping that.
        allows_skipped = self.attempt.is_guard and self.attempt.fallback == ALLOW
        left = [each for each in self.cohorts if each.size > each.first_position]
        return [each for each in left if each.status != Status.SKIPPED or allows_skipped]

    def items_of(self, actions: Actions) -> list[str]:
        """Those of a record's actions that can be drawn."""
        return self.attempt.judged_items(actions)

    def records(self, scenario: str | None) -> QuerySet[Record]:
        records = Record.objects.filter(is_archived=False).only("cohort", "position", "at", "actions")
        return records if scenario is None else records.filter(scenario=scenario)

    def is_small(self) -> bool:
        recent = Record.objects.filter(purpose=self.attempt.purpose_id, at__gte=self.since)
        return recent[:FEW_RECORDS].count() < FEW_RECORDS

    def drawn(self, scenario: str | None) -> set[ActionId]:
        """Hand-picked and extra draws can still come up in a main draw: taking them out would bias it."""
        stream = self.attempt.stream()
        draws = stream.filter(origin=Draw.Origin.MAIN) if scenario is None else stream.filter(scenario=scenario)
        return set(draws.values_list("record", "item"))

    def undrawn(self, scenario: str | None) -> Iterator[ActionId]:
        drawn = self.drawn(scenario)
        records = of_cohorts(self.records(scenario), self.drawable_cohorts()).filter(at__gte=self.since)
        for pk, actions in records.values_list("pk", "actions"):
            items = self.items_of(Record.decode_actions(actions))
            yield from ((pk, item) for item in items if (pk, item) not in drawn)

    def recent_outsider(self, expected: Collection[Cohort] = ()) -> Cohort | None:
        """Another version or model that has lately made records after, or among, the pool's."""
        live = [cohort for cohort in self.all_cohorts if cohort.is_live]
        live = [cohort for cohort in live if cohort in self.cohorts or cohort not in expected]
        ours = set(self.cohorts).intersection(live)
        if not ours or len(ours) == len(live):
            return None
        latest = [cohort for cohort, at in latest_records(live, 2 * LATEST_RECORDS) if at >= self.since]
        for place, cohort in enumerate(latest[:LATEST_RECORDS]):
            if cohort not in ours:
                return cohort if place == 0 or not ours.isdisjoint(latest[place:]) else None
        return None


def cohorts_of(attempt: Attempt, cohorts: Iterable[Cohort]) -> list[Cohort]:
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


def of_cohorts(records: QuerySet[Record], cohorts: list[Cohort]) -> QuerySet[Record]:
    """Leaving the others out keeps the database on the index in order of time. Naming these would not."""
    if not cohorts:
        return records.none()
    purpose = cohorts[0].purpose_id
    others = Cohort.objects.filter(purpose=purpose).exclude(pk__in=[each.pk for each in cohorts])
    return records.filter(purpose=purpose).exclude(cohort__in=others)


def latest_records(cohorts: list[Cohort], count: int) -> list[tuple[Cohort, datetime]]:
    """The cohort and time of each, newest first."""
    by_pk = {cohort.pk: cohort for cohort in cohorts}
    latest = of_cohorts(Record.objects.all(), cohorts).order_by("-at", "-pk")
    return [(by_pk[pk], at) for pk, at in latest.values_list("cohort", "at")[:count]]
