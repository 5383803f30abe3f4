"""The server's draws: uniform over runs, without replacement, and by index whatever the pool's size."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from operator import or_

from django.db.models import Count, Max, Q, QuerySet

from judgments.core.decisions import Status
from judgments.purposes.gate.pool import reviewable, undrawn
from judgments.purposes.models import Attempt, Cohort, Draw, Record, Review
from judgments.purposes.recommendations import WHOLE, as_label, pending_calls

CANDIDATES_A_ROUND = 16
ROUNDS = 12

# Nobody may foresee or replay a draw.
chance = random.SystemRandom()


def draw_next(attempt: Attempt, scenario: str | None = None) -> Draw | None:
    """Append one draw to the stream, or None if every run has been drawn. The purpose must be locked.

    With a scenario it is an extra draw, which counts for that scenario only.
    """
    cohorts, candidates = reviewable(attempt), undrawn(attempt, scenario)
    stream = attempt.draws.filter(number__isnull=False)
    last = stream.aggregate(last=Max("number"))["last"] or 0
    while cohorts and (record := _by_trial(candidates, cohorts) or _by_listing(candidates, cohorts)):
        # A main draw may pick what an extra one has. It then joins the main sample, with its one review.
        if stream.filter(record=record).update(main_from=last):
            continue
        of_its_run = stream.filter(run_id=record.run_id, scenario=record.scenario)
        return attempt.draws.create(
            record=record,
            number=last + 1,
            main_from=last + 1 if scenario is None else None,
            repeats_run=record.run_id is not None and of_its_run.exists(),
            scenario=record.scenario,
            run_id=record.run_id,
        )
    return None


def prepare(draw: Draw, item: str | None = None) -> None:
    """Once the input is there: settle which part of the decision is under review, and what was said of it."""
    attempt, record = draw.attempt, draw.record
    answers, items = record.answers(attempt.purpose.name), items_of(attempt, record)
    # One call at random, because a rightly denied call would hide a wrongly allowed one beside it.
    item = chance.choice(items) if item is None else item
    is_only_call = attempt.is_guard and len(items) == 1 and len(pending_calls(record.input_value)) <= 1
    draw.item = WHOLE if is_only_call else as_label(item)
    draw.answer, draw.is_ready = answers.get(item), True
    draw.input_hash = hashlib.sha256(f"{draw.item}\n{record.input}".encode()).hexdigest()
    if draw.number and (earlier := _earlier_review(draw)):
        draw.label, draw.is_error = earlier.label, attempt.is_error(draw.answer, earlier.label)
        draw.reviews.create(kind=Review.Kind.CARRIED, reviewer=earlier.reviewer, label=earlier.label)
    draw.save()


def items_of(attempt: Attempt, record: Record) -> list[str]:
    """The calls or questions that a decision covers."""
    answers = record.answers(attempt.purpose.name)
    if attempt.policy and attempt.policy.kind in answers:
        return [attempt.policy.kind]
    if record.status == Status.DECIDED:
        return list(answers)
    return pending_calls(record.input_value) or [WHOLE]


def _earlier_review(draw: Draw) -> Review | None:
    """A label stays with its record, so that a new attempt cannot wash a mistake out.

    A hand-picked record was not labelled blind, so only a mistake found there is kept.
    """
    earlier = Draw.objects.filter(record=draw.record, item=draw.item, is_ready=True).exclude(label="")
    latest = earlier.filter(Q(number__isnull=False) | Q(is_error=True)).order_by("is_error", "pk").last()
    return latest.reviews.filter(label=latest.label).last() if latest else None


def _by_trial(candidates: QuerySet[Record], cohorts: list[Cohort]) -> Record | None:
    """Try positions at random. A record of a run of m passes with chance 1/m, which makes all runs equal."""
    sizes = [cohort.size - cohort.first_position for cohort in cohorts]
    for number in range(ROUNDS):
        tried = chance.choices(cohorts, sizes, k=CANDIDATES_A_ROUND * min(2**number, 32))
        places = [(cohort.pk, chance.randrange(cohort.first_position, cohort.size)) for cohort in tried]
        found = {(record.cohort_id, record.position): record for record in candidates.filter(_at(places))}
        run_sizes = _run_sizes(cohorts, {record.run_id for record in found.values()} - {None})
        for place in places:
            if (record := found.get(place)) and chance.randrange(run_sizes.get(record.run_id, 1)) == 0:
                return record
        if sum(sizes) <= len(places):
            break
    return None


def _by_listing(candidates: QuerySet[Record], cohorts: list[Cohort]) -> Record | None:
    """For when few runs are left, so that trials keep missing them. The chances are those of a trial."""
    candidates = candidates.filter(cohort__in=cohorts)
    if not (left := dict(candidates.values_list("run_id").annotate(size=Count("pk")))):
        return None
    run_sizes = _run_sizes(cohorts, candidates.values("run_id"))
    (run,) = chance.choices(list(left), [size / run_sizes.get(run, 1) for run, size in left.items()])
    return candidates.filter(run_id=run).order_by("pk")[chance.randrange(left[run])]


def _at(places: Iterable[tuple[int, int]]) -> Q:
    positions = defaultdict(list)
    for cohort, position in places:
        positions[cohort].append(position)
    return reduce(or_, (Q(cohort=cohort, position__in=each) for cohort, each in positions.items()))


def _run_sizes(cohorts: list[Cohort], runs: Iterable[object]) -> dict[str | None, int]:
    records = Record.objects.filter(run_id__in=runs, cohort__in=cohorts, is_archived=False)
    return dict(records.values_list("run_id").annotate(size=Count("pk")))
