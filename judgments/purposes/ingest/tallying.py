"""Changing the running totals, in the transaction that stores or deletes their records."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple

import msgspec
from django.db import connection

from judgments.core.rule import DENY
from judgments.core.telemetry import UNSIGNED
from judgments.purposes.ingest.rows import RecordRow
from judgments.purposes.models import Cohort, Purpose, Record, Tally
from judgments.purposes.totals import NO_PICK, Totals, rounded_up, score_bin
from judgments.storage import insert_rows

# Significant digits of a latency. The gate reads the cohort's and the days', which are at most 1% too high.
GATE_DIGITS, CHART_DIGITS = 3, 2
WHOLE_COHORT = ""
HOUR_LENGTH = len("2027-01-02 09")


class Place(NamedTuple):
    cohort: int
    by: str
    value: str


class Cohorts(dict[int, Cohort]):
    """By id. Each is read when it is first needed, so that a change touches no others."""

    def __init__(self, purpose: Purpose) -> None:
        self.purpose = purpose

    def __missing__(self, pk: int) -> Cohort:
        return self.setdefault(pk, self.purpose.cohorts.get(pk=pk))

    def of_keys(self, keys: Sequence[tuple[str, ...]]) -> list[Cohort]:
        """In the order of the keys, which are values of `Cohort.KEY`. Those that are new are made."""
        versions, models = {key[0] for key in keys}, {key[1] for key in keys}
        stored = Cohort.objects.filter(purpose=self.purpose, version__in=versions, model__in=models)
        found = {attrgetter(*Cohort.KEY)(cohort): cohort for cohort in stored}
        for key in keys:
            if key not in found:
                found[key] = self.purpose.cohorts.create(**dict(zip(Cohort.KEY, map(str, key), strict=True)))
        return [self.setdefault(found[key].pk, found[key]) for key in keys]


class Tallies:
    """Collects changes; `save` applies them. The purpose must be locked."""

    def __init__(self, purpose: Purpose) -> None:
        self.cohorts = Cohorts(purpose)
        self._changes: defaultdict[Place, list[Totals]] = defaultdict(list)
        self._counts: defaultdict[Place, Counter[str]] = defaultdict(Counter)

    def count_records(self, rows: Iterable[RecordRow], *, are_deleted: bool = False) -> None:
        groups: defaultdict[tuple[int, str, str], list[RecordRow]] = defaultdict(list)
        for row in rows:
            groups[row.cohort_id, row.scenario, row.at[:HOUR_LENGTH]].append(row)
        members: defaultdict[Place, list[RecordRow]] = defaultdict(list)
        for group, records in groups.items():
            for place in _places(*group):
                members[place] += records
        for place, records in members.items():
            totals = _totals(records, place.by)
            self._changes[place].append(totals.negated() if are_deleted else totals)

    def count(self, record: Record, name: str, change: int) -> None:
        for place in _places(record.cohort_id, record.scenario, str(record.at)[:HOUR_LENGTH]):
            self._counts[place][name] += change

    def take_over(self, cohort: Cohort, heir: Cohort) -> None:
        """Add all of one cohort's totals to another's."""
        self._changes[Place(heir.pk, WHOLE_COHORT, "")].append(Totals.of(cohort))
        for tally in Tally.objects.filter(cohort=cohort):
            self._changes[Place(heir.pk, tally.by, tally.value)].append(Totals.of(tally))

    def save(self) -> None:
        for place, counts in self._counts.items():
            self._changes[place].append(Totals(counts=counts))
        if not self._changes:
            return
        known = self._stored_tallies()
        cohorts, rows = [], []
        for place, changes in self._changes.items():
            row = self.cohorts[place.cohort] if place.by == WHOLE_COHORT else known.get(place)
            totals = Totals.of(row) if row else Totals()
            for change in changes:
                totals.add(change)
            text = msgspec.json.encode(totals).decode()
            if isinstance(row, Cohort):
                row.totals = text
                cohorts.append((row.size, row.most_actions, text, row.pk))
            elif size := totals.counts.get("records"):
                rows.append((*place, size, text))
        # Plain SQL: the ORM would spend longer preparing these than the database spends on them.
        with connection.cursor() as cursor:
            update = (
                f"UPDATE {Cohort._meta.db_table} SET size = %s, most_actions = %s, totals = %s WHERE id = %s"
            )
            cursor.executemany(update, cohorts)
            cursor.executemany(
                f"DELETE FROM {Tally._meta.db_table} WHERE id = %s", [[each.pk] for each in known.values()]
            )
        insert_rows(Tally, ["cohort_id", "by", "value", "size", "totals"], rows)

    def _stored_tallies(self) -> dict[Place, Tally]:
        places = [place for place in self._changes if place.by != WHOLE_COHORT]
        found = Tally.objects.filter(
            cohort__in={place.cohort for place in places},
            by__in=Tally.By.values,
            value__in={place.value for place in places},
        )
        by_place = {Place(tally.cohort_id, tally.by, tally.value): tally for tally in found}
        return {place: by_place[place] for place in places if place in by_place}


def _places(cohort: int, scenario: str, hour: str) -> list[Place]:
    return [
        Place(cohort, WHOLE_COHORT, ""),
        Place(cohort, "scenario", scenario),
        Place(cohort, "day", hour[:10]),
        Place(cohort, "hour", f"{hour.replace(' ', 'T')}:00"),
    ]


def _totals(rows: list[RecordRow], by: str) -> Totals:
    verdicts = [row.verdict for row in rows]
    milliseconds = map(math.ceil, [row.elapsed_ms for row in rows])
    digits = GATE_DIGITS if by in (WHOLE_COHORT, Tally.By.DAY) else CHART_DIGITS
    totals = Totals(
        counts={"records": len(rows), "denied": verdicts.count(DENY)},
        latencies=Counter(map(rounded_up, milliseconds, repeat(digits))),
    )
    if by == WHOLE_COHORT:
        totals.counts |= _details(rows) | {"verdicts": len(verdicts) - verdicts.count("")}
        totals.reasons = Counter([row.reason for row in rows])
    if by in (WHOLE_COHORT, Tally.By.DAY):
        totals.scores = Counter([score_bin(row.probability) for row in rows if row.probability is not None])
    if by == Tally.By.DAY:
        # What is held back says nothing of the coverage that its model will have once it is signed.
        totals.picks = _picks([row for row in rows if row.reason not in UNSIGNED])
    return totals


def _picks(rows: list[RecordRow]) -> Counter[str]:
    picks: Counter[str] = Counter()
    for text, count in Counter([row.actions for row in rows]).items():
        for label in Record.decode_actions(text).values():
            picks[label or NO_PICK] += count
    return picks


def _details(rows: list[RecordRow]) -> dict[str, int]:
    with_usage = [row for row in rows if row.input_tokens is not None and row.output_tokens is not None]
    over_budget = [row.elapsed_ms >= row.budget_ms for row in rows if row.budget_ms is not None]
    agreements = [row.agrees for row in rows if row.agrees is not None]
    return {
        "with_input": len([row for row in rows if row.input is not None]),
        "with_usage": len(with_usage),
        "input_tokens": sum(row.input_tokens or 0 for row in with_usage),
        "output_tokens": sum(row.output_tokens or 0 for row in with_usage),
        "with_budget": len(over_budget),
        "over_budget": sum(over_budget),
        "with_baseline": len([row for row in rows if row.baseline is not None]),
        "compared": len(agreements),
        "agreed": sum(agreements),
    }
