"""The error rates of an attempt, from the reviews that count."""

from dataclasses import dataclass
from typing import NamedTuple

from judgments.core.figures import GateRate
from judgments.core.rule import ALLOW, DENY
from judgments.purposes.gate.pool import Pool
from judgments.purposes.models import CANNOT_TELL, Attempt, Draw
from judgments.purposes.terms import RATE_TITLES, limited_rates

# Beyond the number of any draw.
NO_GAP = 2**31 - 1


class Reviewed(NamedTuple):
    is_main: bool
    scenario: str
    answer: str | None
    label: str
    is_error: bool
    input_hash: str
    task_id: str | None
    record: int

    def counts_for(self, scenario: str | None) -> bool:
        return self.is_main if scenario is None else scenario == self.scenario


@dataclass(frozen=True)
class ErrorRate(GateRate):
    name: str
    title: str
    # None for all traffic.
    scenario: str | None
    share: float | None
    # How many different ones its reviews cover. It takes `fewest_reviews` of each to open.
    inputs: int
    tasks: int

    @property
    def lacks_variety(self) -> bool:
        return self.upper <= self.limit and self.state != "open"


class Stream:
    """The pool's draws, all read at one moment."""

    def __init__(self, pool: Pool) -> None:
        facts = ["scenario", "answer", "label", "is_error", "input_hash", "record__run_id", "record"]
        draws = list(pool.draws().values_list("number", "state", "origin", "main_from", *facts, named=True))
        # The number of the first draw that nobody has labelled.
        self.first_gap = min((draw.number for draw in draws if draw.state in Draw.UNLABELLED), default=NO_GAP)
        self._labelled = [draw for draw in draws if draw.label]
        self.labels = len(self._labelled)
        self.set_aside = sum(draw.state == Draw.State.SET_ASIDE for draw in draws)

    def counted_reviews(self) -> list[Reviewed]:
        """Up to the first gap: otherwise skipping the hard ones would open the gate."""
        return self.reviews_before(self.first_gap)

    def reviews_before(self, gap: int) -> list[Reviewed]:
        return [
            Reviewed(origin == Draw.Origin.MAIN and main_from < gap, *facts)
            for number, _, origin, main_from, *facts in self._labelled
            if number < gap
        ]


def error_rates(attempt: Attempt, reviews: list[Reviewed]) -> list[ErrorRate]:
    return [
        _rate(attempt, name, limit, scenario, [row for row in reviews if row.counts_for(scenario)])
        for scenario in [None, *attempt.scenarios]
        for name, limit in limited_rates(attempt.terms.limits).items()
    ]


def further_reviews(rates: list[ErrorRate]) -> int | None:
    """The fewest error-free reviews that could open every rate; None if one is failing."""
    further = {(rate.scenario, rate.name): rate.further_reviews for rate in rates}
    if None in further.values():
        return None

    def needed_in(scenario: str | None) -> int:
        approvals, blocks, enforced = (further.get((scenario, name)) or 0 for name in RATE_TITLES)
        # A draw counts for false approvals or for false blocks, never for both.
        return max(approvals + blocks, enforced)

    scenarios = {rate.scenario for rate in rates} - {None}
    return max(needed_in(None), sum(map(needed_in, scenarios)))


def lagging_scenarios(pool: Pool) -> list[str]:
    """Those that still need reviews once all traffic has enough. They get extra draws."""
    rates = error_rates(pool.attempt, Stream(pool).counted_reviews()) if pool.attempt.scenarios else []
    if any(rate.scenario is None and rate.state != "open" for rate in rates):
        return []
    return sorted({rate.scenario for rate in rates if rate.scenario and rate.state == "collecting"})


def _rate(attempt: Attempt, name: str, limit: float, scenario: str | None, sample: list[Reviewed]) -> ErrorRate:
    from judgments.core.statistics.gate import assess, attempt_delta

    among = [row for row in sample if is_among(attempt, name, row.answer, row.label)]
    errors = [row.label for row in among if row.is_error]
    inputs = len({row.input_hash for row in among} - {""})
    tasks = len({row.task_id or row.record for row in among})
    delta, unsure = attempt_delta(attempt.try_number), errors.count(CANNOT_TELL)
    bound = assess(len(errors), len(among), limit, delta, unsure=unsure, distinct=min(inputs, tasks))
    share = len(errors) / len(among) if among else None
    title = RATE_TITLES[name]
    return ErrorRate(
        **vars(bound), name=name, title=title, scenario=scenario, share=share, inputs=inputs, tasks=tasks
    )


def is_among(attempt: Attempt, rate: str, answer: str | None, label: str) -> bool:
    """Whether the draw is in the rate's denominator."""
    if rate == "enforced_error":
        return answer is not None
    right = DENY if rate == "false_approvals" else ALLOW
    if label == CANNOT_TELL:
        # It is given the label that makes it an error, and so can help neither rate.
        return attempt.is_error(answer, right)
    return label == right
