"""What a challenger will take, before it is named. It follows the reviews, and not the traffic."""

from contextlib import suppress
from math import ceil
from statistics import fmean

import msgspec

from judgments.core.areas.base import Area
from judgments.core.backends.base import BackendSpec
from judgments.core.decisions import Request
from judgments.core.errors import InputError
from judgments.core.questions import answers_to
from judgments.purposes.fitting import latest_real_records
from judgments.purposes.gate.rates import error_rates, further_reviews
from judgments.purposes.models import Challenger, Purpose

# The worker keeps this many answered draws ready for reviewers.
AHEAD = 20


class ChallengerCost(msgspec.Struct):
    # The fewest that can open its gate, which is without a mistake.
    reviews: int
    # Each takes a call, and so does each draw that the challenger leaves undecided.
    calls: int
    # None where the backend has no prices, or no input has come yet.
    usd_per_call: float | None
    usd: float | None
    # Each further challenger or attempt since the last sign-off needs more reviews.
    try_number: int


def cost_of(purpose: Purpose, challenger: Challenger) -> ChallengerCost:
    attempt, spec = challenger.attempt, challenger.spec
    reviews = further_reviews(error_rates(attempt, [])) or 0
    if spec is None or attempt.policy is None:
        return ChallengerCost(reviews, 0, 0, 0, attempt.try_number)
    records = latest_real_records(purpose)
    # The champion's coverage is the best guess at the challenger's. A guard's undecided draws count too.
    acted = [label is not None for record in records if record.model for label in record.acted_on.values()]
    coverage = 1 if attempt.judges_fallback or not any(acted) else fmean(acted)
    calls = ceil(reviews / coverage) + AHEAD
    inputs = [record.input_value for record in records if record.input is not None]
    each = _usd_per_call(spec, attempt.policy.definition.area, inputs) if spec.url else 0.0
    return ChallengerCost(reviews, calls, each, None if each is None else each * calls, attempt.try_number)


def _usd_per_call(spec: BackendSpec, area: Area, inputs: list[object]) -> float | None:
    requests: list[Request] = []
    for input in inputs:
        with suppress(InputError):
            requests += area.next_requests(input, {}).values()
    size = sum(len(msgspec.json.encode(request)) for request in requests)
    options = sum(len(answers_to(question)) for request in requests for question in request.questions.values())
    usd = spec.rough_cost_usd(len(requests), size, options)
    return usd / len(inputs) if usd is not None and requests else None
