"""A challenger's draw is also one for the champion, where the champion could have drawn it."""

from django.db.models import Max

from judgments.purposes.challenger.pool import ChallengerPool
from judgments.purposes.gate.pool import Pool
from judgments.purposes.models import Draw, Purpose
from judgments.purposes.reviews.drawing import prepare
from judgments.purposes.watch.recent import recent_pools
from judgments.purposes.watch.starting import watch_of


def share_with_champion(purpose: Purpose, drawn_from: ChallengerPool, draw: Draw) -> None:
    """Before anything is known of the draw, so that those shared are as random as the champion's own."""
    if purpose.attempt is None or not drawn_from.challenger.backend or draw.is_extra or draw.record.erased_at:
        return
    pool, record, stream = Pool(purpose.attempt), draw.record, purpose.attempt.stream()
    watch = watch_of(purpose) if purpose.is_signed_off else None
    if watch:
        if (recent := next(recent_pools(pool), None)) is None:
            return
        pool = recent
    items = pool.items_of(record.acted_on)
    covers_pool = drawn_from.since <= pool.since and set(items) <= set(drawn_from.items_of(record.acted_on))
    is_in_pool = record.at >= pool.since and record.cohort in pool.drawable_cohorts() and draw.item in items
    if covers_pool and is_in_pool and not stream.filter(record=record, item=draw.item).exists():
        number = (stream.aggregate(last=Max("number"))["last"] or 0) + 1
        shared = purpose.attempt.draws.create(
            record=record, item=draw.item, number=number, scenario=record.scenario
        )
        if watch:
            watch.draws.add(shared)
        if record.input is not None:
            prepare(shared)
