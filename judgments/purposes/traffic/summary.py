"""The figures of the purpose page. Each comes from running totals, or from a fixed number of records."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Max, Sum

from judgments.purposes.models import Outcome, Record, Tally
from judgments.purposes.totals import Figures, Totals
from judgments.purposes.traffic.selection import Selection

MAX_ROWS = 20
RECENT_RECORDS = 200

Rows = list[tuple[str, Figures]]


@dataclass(frozen=True)
class TaskOutcomes:
    tasks: int
    # Of those that reported whether they succeeded, and how long they took.
    successes: list[float]
    times_ms: list[float]
    p50: float | None
    p95: float | None

    @property
    def succeeded(self) -> int:
        return int(sum(self.successes))


def by_scenario(selection: Selection) -> Rows:
    """The largest scenarios."""
    tallies = Tally.objects.filter(cohort__in=selection.cohorts, by=Tally.By.SCENARIO)
    largest = tallies.values("value").annotate(records=Sum("size")).order_by("-records", "value")[:MAX_ROWS]
    return _largest(_added_up(selection, tallies.filter(value__in=[row["value"] for row in largest])))


def by_cohort_field(selection: Selection, field: str) -> Rows:
    rows: defaultdict[str, Figures] = defaultdict(Figures)
    for cohort in selection.cohorts:
        rows[getattr(cohort, field)].add(cohort, Totals.of(cohort))
    return _largest(rows)


def over_time(selection: Selection, by: Tally.By, since: str) -> Rows:
    tallies = Tally.objects.filter(cohort__in=selection.cohorts, by=by, value__gte=since)
    return sorted(_added_up(selection, tallies).items())


def latest_hour(selection: Selection) -> str | None:
    days = Tally.objects.filter(cohort__in=selection.cohorts, by=Tally.By.DAY)
    if (day := days.aggregate(latest=Max("value"))["latest"]) is None:
        return None
    hours = Tally.objects.filter(cohort__in=selection.cohorts, by=Tally.By.HOUR, value__gte=day)
    return str(hours.aggregate(latest=Max("value"))["latest"])


def undecided_reasons(figures: Figures) -> list[tuple[str, str, int]]:
    """Status, reason and count, most common first."""
    reasons = [(*cause, count) for cause, count in figures.reasons.most_common() if cause[0] != "DECIDED"]
    return reasons[:MAX_ROWS]


def recent_outcomes(selection: Selection) -> TaskOutcomes:
    """How the tasks behind the latest records ended. Their time is end to end, not the decision's."""
    import numpy as np

    from judgments.core.statistics.rates import percentiles

    purpose, cohorts = selection.purpose, {cohort.pk for cohort in selection.cohorts}
    latest = Record.objects.filter(purpose=purpose).order_by("-at").values_list("cohort", "run_id", "key")
    tasks = [
        (Outcome.subject_of(run_id, purpose.name, key), Outcome.subject_of(None, purpose.name, key))
        for cohort, run_id, key in latest[:RECENT_RECORDS]
        if cohort in cohorts and (run_id or key)
    ]
    told: defaultdict[str, dict[str, float]] = defaultdict(dict)
    task_of = {subject: task[0] for task in tasks for subject in task}
    for outcome in Outcome.objects.filter(subject__in=task_of):
        told[outcome.measure][task_of[outcome.subject]] = outcome.value
    successes, times = list(told["succeeded"].values()), list(told["end_to_end_ms"].values())
    p50, p95 = percentiles(np.array(times, dtype=float), (50, 95))
    return TaskOutcomes(len(set(task_of.values())), successes, times, p50, p95)


def _added_up(selection: Selection, tallies: Iterable[Tally]) -> dict[str, Figures]:
    cohorts = {cohort.pk: cohort for cohort in selection.cohorts}
    rows: defaultdict[str, Figures] = defaultdict(Figures)
    for tally in tallies:
        rows[tally.value].add(cohorts[tally.cohort_id], Totals.of(tally))
    return rows


def _largest(rows: dict[str, Figures]) -> Rows:
    return sorted(rows.items(), key=lambda row: (-row[1].counts["records"], row[0]))[:MAX_ROWS]
