"""What a challenger's sample is drawn from: every recent action, whatever the champion made of it.

Drawing only what the champion automates would spare the challenger the hard inputs.
"""

from collections import Counter
from math import ceil

from judgments.core.decisions import Status
from judgments.core.telemetry import NOT_ASKED
from judgments.purposes.actions import Actions
from judgments.purposes.gate.pool import Pool
from judgments.purposes.models import Alert, Challenger, Cohort
from judgments.purposes.totals import FAILED, Figures, Totals

SELECTION = "selection"
CHANGES = (Alert.Cause.LIMIT, Alert.Cause.COVERAGE, Alert.Cause.PICKS, Alert.Cause.SCORES)


class ChallengerPool(Pool):
    def __init__(self, challenger: Challenger) -> None:
        super().__init__(challenger.attempt)
        self.challenger, self.candidates = challenger, list[str]()
        # Traffic from before a change would hide how the challenger does on today's.
        changes = Alert.objects.filter(
            purpose=self.attempt.purpose_id, cause__in=CHANGES, started_at__gt=self.since
        )
        if change := changes.order_by("started_at").last():
            self.since = change.started_at
        if challenger.backend:
            self.cohorts = traffic_of(self.all_cohorts)
        if challenger.backend and challenger.kind == SELECTION and self.attempt.policy:
            self.candidates = [kind.name for kind in self.attempt.policy.definition.area.kinds if kind.allow]
            for cohort in self.cohorts:
                cohort.most_actions = len(self.candidates)

    def items_of(self, actions: Actions) -> list[str]:
        return self.candidates or list(actions)

    def drawable_cohorts(self) -> list[Cohort]:
        if not self.challenger.backend:
            return super().drawable_cohorts()
        return [cohort for cohort in self.cohorts if cohort.size > cohort.first_position]

    def figures(self) -> Figures:
        """Of the worker's calls, where it makes them."""
        if not self.challenger.backend:
            return super().figures()
        calls = self.challenger.calls.filter(record__at__gte=self.since).exclude(status=Status.SKIPPED)
        made = list(calls.values_list("status", "elapsed_ms"))
        figures = Figures()
        figures.counts.update(records=len(made), calls=len(made))
        figures.counts.update(failed_calls=sum(status in FAILED for status, _ in made))
        figures.latencies = Counter(ceil(elapsed_ms) for _, elapsed_ms in made)
        return figures


def traffic_of(cohorts: list[Cohort]) -> list[Cohort]:
    """Real traffic, without the calls that had nothing to decide."""
    live = [cohort for cohort in cohorts if cohort.is_live]
    return [each for each in live if each.status != Status.SKIPPED or NOT_ASKED in Totals.of(each).reasons]
