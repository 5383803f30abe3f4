"""The server's draws: uniform over actions, without replacement, and by index whatever the pool's size.

The limits are shares of actions, so every action has the same chance, however long its task or large its batch.
"""

import random
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Max, Q
from django.utils import timezone

from judgments.core.areas import area_of
from judgments.core.areas.base import Area
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.cases import fingerprint
from judgments.purposes.gate.pool import ActionId, Pool
from judgments.purposes.models import Attempt, Draw, Record, Review, Tally, Watch
from judgments.purposes.reviews.lost_inputs import lose_input
from judgments.purposes.reviews.recorded import recorded_answer
from judgments.purposes.watch.assessment import WEEK
from judgments.purposes.watch.recent import recent_pools
from judgments.purposes.watch.starting import watch_of, watched_attempt

CANDIDATES_A_ROUND = 16
ROUNDS = 16
SMALL_SHARE = 1 / 16

# Nobody may foresee or replay a draw.
chance = random.SystemRandom()


def draw_next(pool: Pool, scenario: str | None = None) -> Draw | None:
    """Append one draw to the stream, or None if every action has been drawn. The purpose must be locked.

    With a scenario it is an extra draw, which counts for that scenario only.
    """
    watch = _watch_to_draw_for(pool.attempt)
    if watch is None:
        return _draw(pool, scenario)
    # An override's gate needs a sample of its whole pool, so a draw from the latest traffic is extra to it.
    is_signed_off = watch.purpose.is_signed_off
    for recent in recent_pools(pool):
        if draw := _draw(recent, None, is_extra=not is_signed_off):
            watch.draws.add(draw)
            return draw
    return None if is_signed_off else _draw(pool, scenario)


def _watch_to_draw_for(attempt: Attempt) -> Watch | None:
    """Until a sign-off the gate needs reviews too, and gets those beyond the week's quota."""
    purpose = attempt.purpose
    watch, watched = watch_of(purpose), watched_attempt(purpose)
    if watch is None or watched is None or attempt.pk != purpose.attempt_id:
        return None
    if attempt != watched and attempt not in watched.alike():
        return None
    if purpose.is_signed_off:
        return watch
    this_week = Q(reviews__at__gt=timezone.now() - WEEK) | Q(state__in=Draw.UNLABELLED)
    return watch if watch.draws.filter(this_week).distinct().count() < watch.weekly_reviews else None


def _draw(pool: Pool, scenario: str | None, *, is_extra: bool = False) -> Draw | None:
    origin = Draw.Origin.MAIN if scenario is None and not is_extra else Draw.Origin.EXTRA
    stream = pool.attempt.stream()
    last = stream.aggregate(last=Max("number"))["last"] or 0
    while found := _by_offset(pool, scenario) or _by_trial(pool, scenario) or _by_listing(pool, scenario):
        record, item = Record.objects.get(pk=found[0]), found[1]
        # A main draw may pick what an extra one has. It then joins the main sample, with its one review.
        drawn_before = stream.filter(record=record, item=item)
        if drawn_before.update(origin=origin, main_from=last, scenario=record.scenario):
            continue
        draw = pool.attempt.draws.create(
            record=record,
            item=item,
            origin=origin,
            number=last + 1,
            scenario="" if is_extra else record.scenario,
        )
        if record.input is not None:
            prepare(draw)
        elif record.erased_at:
            _settle_erased(draw)
        return draw
    return None


def prepare(draw: Draw) -> None:
    """Once the input is there: note what was decided, and whether a reviewer is needed."""
    attempt, input = draw.attempt, draw.record.input_value
    area = area_for(attempt, input)
    digest = area.fingerprint(input) if area else fingerprint(input)
    draw.input_hash = str(digest)
    # A challenger's answer is for the worker to find.
    draw.answer = None if attempt.is_on_trial else recorded_answer(attempt, draw.record, draw.item)
    if draw.is_hand_picked:
        draw.state = Draw.State.WAITS_FOR_LABEL
    elif attempt.policy and not attempt.is_practice and digest in attempt.policy.measured_inputs:
        draw.state = Draw.State.SET_ASIDE
    elif attempt.is_on_trial:
        draw.state = Draw.State.WAITS_FOR_ANSWER
    else:
        await_label(draw)
    draw.save()


def await_label(draw: Draw) -> None:
    """Once its answer is known. It takes the action's label if there is one already."""
    draw.state = Draw.State.WAITS_FOR_LABEL
    if earlier := _earlier_review(draw):
        draw.reviews.create(kind=Review.Kind.CARRIED, reviewer=earlier.reviewer, label=earlier.label)
        draw.take_label(earlier.label)


def prepare_late(draw: Draw) -> None:
    """A late input may name calls that the record did not, so the action is drawn again from them all."""
    others = draw.attempt.stream().filter(record=draw.record).exclude(state=Draw.State.WAITS_FOR_INPUT)
    taken, actions = set(others.values_list("item", flat=True)), draw.record.acted_on
    free = [item for item in draw.attempt.judged_items(actions) if item not in taken]
    if draw.attempt.is_guard or not draw.attempt.is_on_trial:
        draw.item = chance.choice(free or list(actions))
    prepare(draw)


def area_for(attempt: Attempt | None, input: Any) -> Area | None:
    if attempt and attempt.policy:
        return attempt.policy.definition.area
    return area_of(ToolGuard.default_definition()) if ToolGuard.recognises({"input": input}) else None


def _settle_erased(draw: Draw) -> None:
    """It keeps a label that it had. A challenger cannot be asked about it any more."""
    if not draw.attempt.is_on_trial and _earlier_review(draw):
        draw.answer = draw.record.acted_on[draw.item]
        await_label(draw)
        draw.save()
    else:
        lose_input(draw, "erasure")


def _earlier_review(draw: Draw) -> Review | None:
    """A label stays with its record, so that a new attempt cannot hide a mistake.

    A hand-picked record was not labelled blind, so only a mistake found there is kept.
    """
    earlier = Draw.objects.filter(record=draw.record, item=draw.item, state__in=Draw.REVIEWED)
    kept = earlier.exclude(origin=Draw.Origin.HAND_PICKED, is_error=False)
    latest = kept.order_by("is_error", "pk").last()
    return latest.reviews.filter(label=latest.label).last() if latest else None


def _by_offset(pool: Pool, scenario: str | None) -> ActionId | None:
    """For a pool that is a small share of its cohorts, as a day is of a year: it counts along the days."""
    cohorts = {cohort.pk: cohort for cohort in pool.drawable_cohorts()}
    days = Tally.days_since(pool.since, cohorts.values())
    size = sum(days.values_list("size", flat=True))
    if scenario or not 0 < size < SMALL_SHARE * sum(each.size for each in cohorts.values()) or pool.is_small():
        return None
    since = Record.objects.filter(purpose=pool.attempt.purpose_id, at__gte=pool.since)
    count, in_order = since.count(), since.order_by("at", "pk").values_list("pk", flat=True)
    drawn, slots = pool.drawn(None), max(each.most_actions for each in cohorts.values())
    for _ in range(ROUNDS):
        record = pool.records(None).filter(pk=in_order[chance.randrange(count)]).first()
        if record and record.cohort_id in cohorts:
            items, slot = pool.items_of(record.acted_on), chance.randrange(slots)
            if slot < len(items) and (record.pk, items[slot]) not in drawn:
                return record.pk, items[slot]
    return None


def _by_trial(pool: Pool, scenario: str | None) -> ActionId | None:
    """Each record has as many slots as its cohort's largest has actions. A slot may be empty."""
    if pool.is_small() or not (cohorts := pool.drawable_cohorts()):
        return None
    drawn = pool.drawn(scenario)
    slots = [(cohort.size - cohort.first_position) * cohort.most_actions for cohort in cohorts]
    for number in range(ROUNDS):
        tried = chance.choices(cohorts, slots, k=CANDIDATES_A_ROUND * min(2**number, 32))
        places = [(cohort.pk, chance.randrange(cohort.first_position, cohort.size)) for cohort in tried]
        records = pool.records(scenario).filter(_at(places))
        found = {(each.cohort_id, each.position): each for each in records if each.at >= pool.since}
        for cohort, place in zip(tried, places, strict=True):
            if record := found.get(place):
                items, slot = pool.items_of(record.acted_on), chance.randrange(cohort.most_actions)
                if slot < len(items) and (record.pk, items[slot]) not in drawn:
                    return record.pk, items[slot]
    return None


def _by_listing(pool: Pool, scenario: str | None) -> ActionId | None:
    """For when few actions are left, so that trials keep missing them."""
    left = list(pool.undrawn(scenario))
    return chance.choice(left) if left else None


def _at(places: Iterable[tuple[int, int]]) -> Q:
    positions = defaultdict(list)
    for cohort, position in places:
        positions[cohort].append(position)
    return reduce(or_, (Q(cohort=cohort, position__in=each) for cohort, each in positions.items()))
