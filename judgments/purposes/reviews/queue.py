"""Handing items to reviewers, so that no two of them get the same one."""

from collections import defaultdict
from functools import reduce
from operator import or_

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from judgments.accounts.access import OWNERLESS
from judgments.core.errors import InputError
from judgments.core.typed_text import checked_text
from judgments.labelling.screen import HOLD, OVERTAKEN_BY, SILENCE
from judgments.purposes import audit
from judgments.purposes.conflicts import ConflictError
from judgments.purposes.gate.assessment import vetoes
from judgments.purposes.gate.attempts import offered_labels
from judgments.purposes.gate.pool import Pool
from judgments.purposes.gate.rates import NO_GAP, lagging_scenarios
from judgments.purposes.models import Attempt, Draw, Purpose, Record, Review
from judgments.purposes.reviews.drawing import draw_next, prepare, prepare_late
from judgments.purposes.watch.assessment import assess_watch

MAX_HELD = 10
MAX_PICKED_ITEMS = 20
# Drawing goes on past records that lack an input, so that their ids can be asked for together.
MAX_WITHOUT_INPUT = 200
# One request sets no more draws aside than this, however much of the pool the policy was measured on.
MAX_SET_ASIDE = 200


def current_attempt(purpose: Purpose) -> Attempt:
    if purpose.attempt is None:
        raise InputError("Nothing is drawn before the limits are set. Set them first.")
    return purpose.attempt


def claim(purpose: Purpose, reviewer: str, count: int = 1) -> list[Draw]:
    """The reviewer's next items. Asking again gives the same ones, so none can be skipped."""
    with purpose.locked():
        attempts, count = purpose.reviewed_attempts or [current_attempt(purpose)], min(count, MAX_HELD)
        draws: list[Draw] = []
        for attempt in attempts:
            _get_ready(purpose, attempt)
            draws += open_to(attempt, reviewer).filter(held_by=reviewer)[: count - len(draws)]
        for attempt in attempts:
            if len(draws) < count and attempt.is_on_trial and purpose.attempt and _is_watch_due(purpose):
                draws += _draw_more(purpose.attempt, count - len(draws))
            if len(draws) < count:
                free = open_to(attempt, reviewer).filter(_is_free(attempt)).exclude(held_by=reviewer)
                draws += free[: count - len(draws)]
        if len(draws) < count and purpose.attempt:
            draws += _draw_more(purpose.attempt, count - len(draws))
        held = Draw.objects.filter(pk__in=[draw.pk for draw in draws])
        held.update(held_by=reviewer, held_until=timezone.now() + HOLD)
        return draws


def release(purpose: Purpose, reviewer: str) -> None:
    """An item that is held but never labelled would hold back every later review."""
    with purpose.locked():
        open_draws(purpose).filter(held_by=reviewer).update(held_by="", held_until=None)


def hand_pick(purpose: Purpose, record: Record, actor: str, reason: str) -> Draw:
    """Queues each call or question of the record, and returns the first."""
    with purpose.locked():
        attempt, reason = current_attempt(purpose), checked_text(reason, "reason")
        if record.cohort not in Pool(attempt).cohorts:
            raise InputError(f"This record is not of the version and model that {attempt} judges.")
        if record.input is None:
            raise InputError("This record has no input to review. Send it by id first.")
        if known := attempt.draws.filter(record=record, origin=Draw.Origin.HAND_PICKED).first():
            return known
        if open_draws(purpose).filter(record=record).exists():
            raise ConflictError("This record has been drawn, and waits for its review already.")
        draws = []
        for item in list(record.acted_on)[:MAX_PICKED_ITEMS]:
            draws.append(Draw(attempt=attempt, record=record, item=item, scenario=record.scenario))
            draws[-1].origin, draws[-1].picked_by = Draw.Origin.HAND_PICKED, actor
            prepare(draws[-1])
        audit.log(purpose, audit.Action.HAND_PICK, actor, f"{record}: {reason or 'no reason given'}")
        return draws[0]


def open_draws(purpose: Purpose) -> QuerySet[Draw]:
    """Those whose recommendation and labels are withheld everywhere, because a review is still to come."""
    return Draw.objects.filter(state__in=Draw.OPEN, attempt__in=purpose.reviewed_attempts)


def without_input(purpose: Purpose) -> QuerySet[Draw]:
    attempts = purpose.reviewed_attempts or [current_attempt(purpose)]
    return reduce(or_, (attempt.draws_without_input() for attempt in attempts))


def missing_input_ids(purpose: Purpose) -> list[str | None]:
    return list(dict(without_input(purpose).values_list("record", "record__key")).values())


def reviewed(purpose: Purpose, show: str = "") -> QuerySet[Draw]:
    """The current attempt's labelled items and the vetoes that stand, newest first."""
    is_of_challenger = show == "challenger" or purpose.attempt is None
    attempt = (
        purpose.challenger.attempt if purpose.challenger and is_of_challenger else current_attempt(purpose)
    )
    draws = Draw.objects.filter(Q(attempt=attempt) | Q(pk__in=vetoes(attempt))).exclude(label="")
    draws = draws.exclude(record__in=open_draws(purpose).values("record"))
    picked = Q(origin=Draw.Origin.HAND_PICKED)
    shown = {"mistakes": Q(is_error=True), "hand-picked": picked, "sample": ~picked}
    draws = draws.filter(shown.get(show, Q()))
    return draws.select_related("record", "attempt").prefetch_related("reviews").order_by("-pk")


def open_to(attempt: Attempt, reviewer: str) -> QuerySet[Draw]:
    """A correction is for somebody else than all who have reviewed its record."""
    seen_by = Q(reviewer=reviewer)
    if reviewer.startswith(OWNERLESS):
        # Such a token cannot show that it is not held by the person whose correction it would confirm.
        seen_by |= ~Q(reviewer__startswith=OWNERLESS)
    has_seen = Exists(Review.objects.filter(seen_by, draw__record=OuterRef("record")))
    draws = attempt.draws.filter(Q(state=Draw.State.WAITS_FOR_LABEL) | Q(~has_seen, state=Draw.State.DISPUTED))
    if attempt.is_on_trial:
        # The champion's draw of the same action brings the label.
        same = Draw.objects.filter(
            record=OuterRef("record"), item=OuterRef("item"), state=Draw.State.WAITS_FOR_LABEL
        )
        draws = draws.exclude(Exists(same.filter(attempt=attempt.purpose.attempt_id, number__isnull=False)))
    return draws.select_related("record").order_by(F("number").asc(nulls_first=True), "pk")


def may_label(purpose: Purpose, draw: Draw, reviewer: str) -> bool:
    """Also where nobody holds it, as after another tab was closed, or where it holds later reviews back."""
    if draw.attempt not in purpose.reviewed_attempts:
        return False
    labelled = draw.attempt.stream().exclude(label="")
    is_theirs = draw.held_by in ("", reviewer) or labelled.filter(number__gt=draw.number or NO_GAP).exists()
    return is_theirs and open_to(draw.attempt, reviewer).filter(pk=draw.pk).exists()


def _is_watch_due(purpose: Purpose) -> bool:
    """Its reviews then come first, so that trying a challenger does not leave the champion unwatched."""
    return bool((watch := assess_watch(purpose)) and watch.is_due)


def _get_ready(purpose: Purpose, attempt: Attempt) -> None:
    # The locked one, which spares reading it and its parts again.
    attempt.purpose = purpose
    if not attempt.labels:
        # The attempt was started before any record showed what the answers are.
        attempt.labels = offered_labels(purpose)
        attempt.save(update_fields=["labels"])
    if attempt == purpose.attempt:
        for draw in attempt.draws.filter(state=Draw.State.WAITS_FOR_INPUT, record__input__isnull=False):
            prepare_late(draw)


def _is_free(attempt: Attempt) -> Q:
    """An item that holds later reviews back is not left with somebody who may have gone."""
    now = timezone.now()
    labelled = attempt.stream().exclude(label="").order_by("-number")
    latest = list(labelled.values_list("number", flat=True)[:OVERTAKEN_BY])
    is_free = Q(held_by="") | Q(held_until__lt=now)
    if latest:
        is_free |= Q(number__lt=latest[0], held_until__lt=now + HOLD - SILENCE)
    if len(latest) == OVERTAKEN_BY:
        is_free |= Q(number__lt=latest[-1], state=Draw.State.WAITS_FOR_LABEL)
    return is_free


def _draw_more(attempt: Attempt, count: int) -> list[Draw]:
    pool, drawn = Pool(attempt), defaultdict[str, list[Draw]](list)
    room: dict[str, int] = {
        Draw.State.WAITS_FOR_LABEL: count,
        Draw.State.WAITS_FOR_INPUT: MAX_WITHOUT_INPUT - attempt.draws_without_input().count(),
        Draw.State.SET_ASIDE: MAX_SET_ASIDE,
    }
    for scenario in [*lagging_scenarios(pool), None]:
        while all(len(drawn[state]) < room[state] for state in room) and (draw := draw_next(pool, scenario)):
            drawn[draw.state].append(draw)
    return drawn[Draw.State.WAITS_FOR_LABEL]
