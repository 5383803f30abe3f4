"""The error rates of an attempt, from the reviews that count."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import Count, Min, Q

from judgments.core.rule import ALLOW, DENY
from judgments.purposes.gate.terms import ERROR_LIMITS
from judgments.purposes.models import CANNOT_TELL, Attempt

if TYPE_CHECKING:
    from judgments.core.statistics.gate import GateRate

# Beyond the number of any draw.
NO_GAP = 2**31 - 1


class Reviewed(NamedTuple):
    """Draws that were answered and labelled alike."""

    scenario: str
    answer: str | None
    label: str
    is_main: bool | None
    repeats_run: bool
    draws: int

    def counts_for(self, scenario: str | None) -> bool:
        if scenario is None:
            return bool(self.is_main)
        return scenario == self.scenario and not self.repeats_run


@dataclass(frozen=True)
class ErrorRate:
    """`scenario` is None for all traffic."""

    name: str
    title: str
    scenario: str | None
    bound: "GateRate"

    @property
    def share(self) -> float | None:
        return self.bound.errors / self.bound.reviews if self.bound.reviews else None


def counted_reviews(attempt: Attempt) -> list[Reviewed]:
    """Up to the first draw that nobody has labelled: otherwise skipping the hard ones would open the gate."""
    gap = attempt.draws.filter(label="").aggregate(first=Min("number"))["first"]
    return reviews_before(attempt, gap or NO_GAP)


def reviews_before(attempt: Attempt, number: int = NO_GAP) -> list[Reviewed]:
    draws = attempt.draws.filter(number__lt=number).exclude(label="").annotate(is_main=Q(main_from__lt=number))
    alike = draws.values_list("scenario", "answer", "label", "is_main", "repeats_run")
    return [Reviewed(*row) for row in alike.annotate(draws=Count("pk"))]


def error_rates(attempt: Attempt, reviews: list[Reviewed]) -> list[ErrorRate]:
    from judgments.core.statistics.gate import assess, attempt_delta

    rates, delta = [], attempt_delta(attempt.try_number)
    for scenario in [None, *attempt.scenarios]:
        for field, title in ERROR_LIMITS.items():
            if (limit := getattr(attempt, field)) is None:
                continue
            name = field.removeprefix("max_")
            among = [row for row in reviews if row.counts_for(scenario) and _is_among(attempt, name, row)]
            errors = [row for row in among if attempt.is_error(row.answer, row.label)]
            unsure = [row for row in errors if row.label == CANNOT_TELL]
            bound = assess(_draws(errors), _draws(among), limit, delta, unsure=_draws(unsure))
            rates.append(ErrorRate(name, title, scenario, bound))
    return rates


def further_reviews(rates: list[ErrorRate]) -> int | None:
    """The fewest error-free reviews that could open every rate; None if one is failing."""
    further = {(rate.scenario, rate.name): rate.bound.further_reviews for rate in rates}
    if None in further.values():
        return None

    def needed_in(scenario: str | None) -> int:
        approvals, blocks, enforced = (
            further.get((scenario, field.removeprefix("max_"))) or 0 for field in ERROR_LIMITS
        )
        # A draw counts for false approvals or for false blocks, never for both.
        return max(approvals + blocks, enforced)

    scenarios = {rate.scenario for rate in rates} - {None}
    return max(needed_in(None), sum(map(needed_in, scenarios)))


def lagging_scenarios(attempt: Attempt) -> list[str]:
    """Those that still need reviews once all traffic has enough. They get extra draws."""
    rates = error_rates(attempt, counted_reviews(attempt)) if attempt.scenarios else []
    if any(rate.scenario is None and rate.bound.state != "open" for rate in rates):
        return []
    return sorted({rate.scenario for rate in rates if rate.scenario and rate.bound.state == "collecting"})


def _is_among(attempt: Attempt, rate: str, row: Reviewed) -> bool:
    """Whether these draws are in the rate's denominator."""
    if rate == "enforced_error":
        return row.answer is not None
    right = DENY if rate == "false_approvals" else ALLOW
    if row.label == CANNOT_TELL:
        # It is given the label that makes it an error, and so can help neither rate.
        return attempt.is_error(row.answer, right)
    return row.label == right


def _draws(rows: list[Reviewed]) -> int:
    return sum(row.draws for row in rows)
