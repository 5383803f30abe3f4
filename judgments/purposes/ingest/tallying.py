"""Adding a batch to the running totals, in the transaction that stores it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import msgspec

from judgments.core import telemetry
from judgments.core.rule import DENY
from judgments.purposes.models import Cohort, Record, Tally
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


# A record, its verdict, and its `Actions` as JSON.
Counted = tuple[telemetry.Record, str, str]


class Tallies:
    """Collects changes; `save` applies them. The purpose must be locked."""

    def __init__(self) -> None:
        self._changes: defaultdict[Place, Totals] = defaultdict(Totals)

    def count_records(self, cohort: int, by_scenario_and_hour: dict[tuple[str, str], list[Counted]]) -> None:
        members: defaultdict[Place, list[Counted]] = defaultdict(list)
        for (scenario, hour), records in by_scenario_and_hour.items():
            for place in _places(cohort, scenario, hour):
                members[place] += records
        for place, records in members.items():
            self._changes[place].add(_totals(records, place.by))

    def count(self, record: Record, name: str, change: int) -> None:
        for place in _places(record.cohort_id, record.scenario, str(record.at)[:HOUR_LENGTH]):
            counts = self._changes[place].counts
            counts[name] = counts.get(name, 0) + change

    def save(self, cohorts: dict[int, Cohort]) -> None:
        """`cohorts` holds, by id, at least those that were counted."""
        known = self._stored_tallies()
        rows = []
        for place, change in self._changes.items():
            row = cohorts[place.cohort] if place.by == WHOLE_COHORT else known.get(place)
            totals = Totals.of(row) if row else Totals()
            totals.add(change)
            text = msgspec.json.encode(totals).decode()
            if isinstance(row, Cohort):
                row.totals = text
                row.save(update_fields=["size", "most_actions", "totals"])
            else:
                rows.append((*place, totals.counts.get("records", 0), text))
        # Two statements replace them all, where updates would take one each.
        Tally.objects.filter(pk__in=[tally.pk for tally in known.values()]).delete()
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


def _totals(records: list[Counted], by: str) -> Totals:
    lines, verdicts, actions = zip(*records, strict=True)
    milliseconds = [math.ceil(line.elapsed_ms) for line in lines]
    digits = GATE_DIGITS if by in (WHOLE_COHORT, Tally.By.DAY) else CHART_DIGITS
    totals = Totals(
        counts={"records": len(records), "denied": verdicts.count(DENY)},
        latencies=Counter(map(rounded_up, milliseconds, repeat(digits))),
    )
    if by == WHOLE_COHORT:
        totals.counts |= _details(lines) | {"verdicts": len(verdicts) - verdicts.count("")}
        totals.reasons = Counter([line.reason for line in lines])
    if by in (WHOLE_COHORT, Tally.By.DAY):
        totals.scores = Counter([score_bin(line.probability) for line in lines if line.probability is not None])
    if by == Tally.By.DAY:
        totals.picks = _picks(actions)
    return totals


def _picks(actions: Sequence[str]) -> Counter[str]:
    picks: Counter[str] = Counter()
    for text, count in Counter(actions).items():
        for label in Record.decode_actions(text).values():
            picks[label or NO_PICK] += count
    return picks


def _details(lines: Sequence[telemetry.Record]) -> dict[str, int]:
    with_usage = [line for line in lines if line.input_tokens is not None and line.output_tokens is not None]
    over_budget = [line.elapsed_ms >= line.budget_ms for line in lines if line.budget_ms is not None]
    return {
        "with_input": sum(1 for line in lines if line.input is not None),
        "with_usage": len(with_usage),
        "input_tokens": sum(line.input_tokens or 0 for line in with_usage),
        "output_tokens": sum(line.output_tokens or 0 for line in with_usage),
        "with_budget": len(over_budget),
        "over_budget": sum(over_budget),
    }
