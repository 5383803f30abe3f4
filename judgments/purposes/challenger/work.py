"""The worker's part: keep a few draws ahead of the reviewers, each with the challenger's answer."""

from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from judgments.core.decisions import Status
from judgments.core.errors import InputError
from judgments.jobs import Job, Turn
from judgments.notifications.telling import tell
from judgments.purposes.challenger.answers import Asker, answer_in
from judgments.purposes.challenger.cost import AHEAD
from judgments.purposes.challenger.pairs import opposing_answer
from judgments.purposes.challenger.pool import ChallengerPool
from judgments.purposes.challenger.sharing import share_with_champion
from judgments.purposes.challenger.standing import OTHER_MODEL, assess_challenger
from judgments.purposes.gate.rates import lagging_scenarios
from judgments.purposes.models import Challenger, ChallengerCall, Draw, Purpose
from judgments.purposes.reviews.drawing import await_label, draw_next, prepare_late
from judgments.purposes.reviews.recorded import recorded_answer

# Beyond a call's budget: after this long another worker takes over.
LEASE = timedelta(minutes=2)
# Between looks while there is nothing to draw, or no need to.
REST = timedelta(seconds=5)
# One turn makes no more draws. If none of them was decided, more calls would be wasted.
MOST_DRAWS = 200
FAILURES_IN_A_ROW = 3


def _due() -> QuerySet[Challenger]:
    current = Challenger.objects.filter(pk__in=Purpose.objects.values("challenger"), attempt__is_closed=False)
    return current.filter(trouble="", next_look_at__lte=timezone.now())


def _waiting() -> list[int]:
    return [
        each.pk for each in _due().select_related("attempt") if _has_room(each) or _unanswered(each).exists()
    ]


def _has_room(challenger: Challenger) -> bool:
    return challenger.attempt.draws.filter(state__in=Draw.UNLABELLED).count() < AHEAD


def _unanswered(challenger: Challenger) -> QuerySet[Draw]:
    waiting = challenger.attempt.draws.filter(state__in=Draw.UNANSWERED)
    return waiting.filter(record__input__isnull=False).order_by("number")


def work_on_challenger(pk: int, turn: Turn | None = None) -> None:
    if not _due().filter(pk=pk).update(next_look_at=timezone.now() + LEASE):
        return
    challenger, row = Challenger.objects.get(pk=pk), Challenger.objects.filter(pk=pk)
    purpose, lease = challenger.attempt.purpose, LEASE + timedelta(milliseconds=challenger.budget_ms)
    try:
        with closing(Asker(challenger)) as asker:
            for draw in _draws_to_answer(purpose, challenger):
                row.update(next_look_at=timezone.now() + lease)
                _answer(purpose, asker, draw)
                if turn and (turn.should_stop() or turn.should_yield()):
                    break
    except InputError as error:
        row.update(trouble=str(error))
        key = f"paused:challenger:{pk}:{challenger.calls.count()}"
        _tell(key, purpose, "the challenger has paused", f"The page of {challenger} says why.")
    finally:
        row.update(next_look_at=timezone.now() + (REST if _has_room(challenger) else timedelta()))


def _draws_to_answer(purpose: Purpose, challenger: Challenger) -> Iterator[Draw]:
    """One at a time, so that nothing is drawn that a paused worker would leave waiting."""
    for draw in _unanswered(challenger):
        with purpose.locked():
            if purpose.challenger != challenger:
                return
            draw.refresh_from_db()
            if draw.state == Draw.State.WAITS_FOR_INPUT:
                prepare_late(draw)
        if draw.state == Draw.State.WAITS_FOR_ANSWER:
            yield draw
    gate, pool = assess_challenger(purpose, challenger), ChallengerPool(challenger)
    if gate.state == "open":
        text = f"{gate.counted:,} reviews show that the challenger {challenger} meets its limits."
        _tell(f"gate:challenger:{challenger.pk}", purpose, "the challenger's gate is open", text)
    if gate.state == "open" or gate.is_blocked_by("stale") or gate.reviews_needed is None:
        return
    scenarios, undecided = [*lagging_scenarios(pool), None], 0
    for _ in range(MOST_DRAWS):
        with purpose.locked():
            if purpose.challenger != challenger or not _has_room(challenger):
                return
            # A draw after that would cost a call, and shut the gate again until it was answered.
            if assess_challenger(purpose, challenger).state == "open":
                return
            if (drawn := next(filter(None, (draw_next(pool, each) for each in scenarios)), None)) is None:
                return
            share_with_champion(purpose, pool, drawn)
        if drawn.state == Draw.State.WAITS_FOR_ANSWER:
            yield drawn
            undecided += drawn.state == Draw.State.UNDECIDED
    if undecided == MOST_DRAWS:
        raise InputError(f"The challenger decided none of the last {MOST_DRAWS} inputs.")


def _answer(purpose: Purpose, asker: Asker, draw: Draw) -> None:
    challenger, record = asker.challenger, draw.record
    call = None
    if challenger.backend:
        call = challenger.calls.filter(record=record).first() or asker.call(record)
    with purpose.locked():
        if call and call.pk is None:
            call = _stored(call)
        draw.refresh_from_db()
        if draw.state != Draw.State.WAITS_FOR_ANSWER:
            return
        attempt = challenger.attempt
        draw.answer = answer_in(call, draw.item) if call else recorded_answer(attempt, record, draw.item)
        if draw.answer is None and not attempt.is_guard and opposing_answer(challenger, draw) is None:
            draw.state = Draw.State.UNDECIDED
        else:
            await_label(draw)
        draw.save()
    if call:
        _check_backend(challenger, call)


def _stored(call: ChallengerCall) -> ChallengerCall:
    """The first answer stands, also where two workers have asked. It tells which model is on trial."""
    challenger = call.challenger
    if known := challenger.calls.filter(record=call.record).first():
        return known
    call.save()
    if not challenger.is_model_known and call.status in (Status.DECIDED, Status.INCONCLUSIVE):
        challenger.attempt.served_model, challenger.is_model_known = call.model, True
        challenger.attempt.save(update_fields=["served_model"])
        challenger.save(update_fields=["is_model_known"])
    return call


def _check_backend(challenger: Challenger, call: ChallengerCall) -> None:
    """Every failure counts against the challenger, so an outage must not run up more than a few."""
    if call.reason == OTHER_MODEL:
        raise InputError("The backend answers as another model.")
    latest = challenger.calls.order_by("-pk").values_list("status", flat=True)[:FAILURES_IN_A_ROW]
    if list(latest) == [Status.ERROR] * FAILURES_IN_A_ROW:
        raise InputError(f"The last {FAILURES_IN_A_ROW} calls failed, the last with {call.reason}.")


def _tell(key: str, purpose: Purpose, title: str, text: str) -> None:
    tell(key, f"{purpose}: {title}", text, reverse("challenger", args=[purpose.pk]))


CHALLENGERS = Job("challenger", _waiting, work_on_challenger)
