"""How many reviews the gate is likely to take. It helps people plan, and decides nothing."""

import math
from bisect import bisect_left

from judgments.purposes.gate.rates import ErrorRate

MOST_REVIEWS = 100_000
# Before any review, mistakes are expected at this share of the limit. Reviews soon outweigh the guess.
GUESSED_SHARE = 0.25


def expected_further(rates: list[ErrorRate], counted: int, try_number: int) -> int | None:
    """If mistakes, and each kind of case, keep coming as they have. None if the gate would then stay shut."""
    further: dict[str | None, int] = {}
    for rate in rates:
        if (own := _further_of_its_own(rate, try_number)) is None:
            return None
        if rate.name == "enforced_error":
            share = (rate.reviews + 1) / (counted + 1) if rate.scenario is None else 1
        else:
            # A review counts for false approvals or for false blocks, and one kind is often rare.
            alike = (each for each in rates if each.scenario == rate.scenario and each.name != "enforced_error")
            share = (rate.reviews + 1) / (sum(each.reviews for each in alike) + 2)
        further[rate.scenario] = max(further.get(rate.scenario, 0), math.ceil(own / share))
    return max(further.pop(None, 0), sum(further.values()))


def _further_of_its_own(rate: ErrorRate, try_number: int) -> int | None:
    from judgments.core.statistics.gate import attempt_delta, rules_out

    if not rate.further_reviews:
        return rate.further_reviews
    pace = (rate.errors + GUESSED_SHARE) / (rate.reviews + 1 / rate.limit)

    def opens(further: int) -> bool:
        errors = rate.errors + pace * further
        return bool(rules_out(errors, rate.reviews + further, rate.limit, attempt_delta(try_number)))

    if not opens(MOST_REVIEWS):
        return None
    return bisect_left(range(MOST_REVIEWS), True, lo=rate.further_reviews, key=opens)
