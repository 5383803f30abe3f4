"""Labels and corrections. Whatever could help the gate open takes two people."""

from judgments.core.errors import InputError, Problem, require
from judgments.core.typed_text import checked_text
from judgments.purposes import audit
from judgments.purposes.actions import MAX_LABEL_LENGTH, as_label
from judgments.purposes.conflicts import ConflictError
from judgments.purposes.models import CANNOT_TELL, Attempt, Draw, Purpose, Review
from judgments.purposes.reviews.drawing import await_label
from judgments.purposes.reviews.lost_inputs import lose_input
from judgments.purposes.reviews.queue import may_label, without_input


def give(purpose: Purpose, draw: Draw, reviewer: str, label: str, note: str, *, is_change: bool) -> None:
    """A label from the screen, which sends one again if its answer was lost."""
    label = _checked_label(draw.attempt, label)
    own = list(draw.reviews.filter(reviewer=reviewer).values_list("label", flat=True))
    if label not in (own[-1:] if is_change else own):
        (correct if is_change else submit)(purpose, draw, reviewer, label, note)


def submit(purpose: Purpose, draw: Draw, reviewer: str, label: str, note: str = "") -> None:
    """A blind label: the first, or the second on a correction."""
    with purpose.locked():
        draw.refresh_from_db()
        label, note = _checked_label(draw.attempt, label), checked_text(note, "note")
        if not draw.is_open:
            _label_late(purpose, draw, reviewer, label, note)
            return
        if not may_label(purpose, draw, reviewer):
            raise ConflictError("This item is not yours any more. Ask for the next one.")
        kind = Review.Kind.SECOND if draw.state == Draw.State.DISPUTED else Review.Kind.FIRST
        draw.reviews.create(kind=kind, reviewer=reviewer, label=label, note=note)
        if kind == Review.Kind.FIRST:
            _set_label(draw, label)
            _share_first_label(draw)
        else:
            _settle_correction(purpose, draw, reviewer, label)


def _label_late(purpose: Purpose, draw: Draw, reviewer: str, label: str, note: str) -> None:
    """The item held others back and was handed on. The slower reviewer must not lose a mistake they found."""
    is_new_mistake = not draw.is_error and draw.attempt.is_error(draw.answer, label)
    if draw.reviews.filter(reviewer=reviewer).exists() or (label != draw.label and not is_new_mistake):
        raise ConflictError("This item has been reviewed. To change its label, send a correction.")
    if is_new_mistake:
        correct(purpose, draw, reviewer, label, note)


def correct(purpose: Purpose, draw: Draw, reviewer: str, label: str, note: str = "") -> None:
    """A label given after the recommendation was seen. It holds at once only if it admits a mistake."""
    with purpose.locked():
        draw.refresh_from_db()
        label, note = _checked_label(draw.attempt, label), checked_text(note, "note")
        if draw.is_open:
            raise ConflictError("This item waits for a review, so it cannot be corrected yet.")
        if draw.attempt not in purpose.reviewed_attempts:
            raise ConflictError("This item belongs to an earlier sample, whose reviews are closed.")
        if not draw.is_reviewed or draw.record.erased_at:
            raise ConflictError("This item has no input, so there is nothing to label.")
        require(label != draw.label, "label", f"The label is {label} already.")
        draw.reviews.create(kind=Review.Kind.CORRECTION, reviewer=reviewer, label=label, note=note)
        if draw.attempt.is_error(draw.answer, label) and not (draw.is_error and label == CANNOT_TELL):
            summary = f"Changed {draw} from {draw.label} to {label}. {note}".strip()
            _set_label(draw, label)
        else:
            # The second reviewer can read the log, so the labels enter it only afterwards.
            summary = f"A correction of {draw} waits for a second reviewer."
            draw.state, draw.proposed_label = Draw.State.DISPUTED, label
            draw.save(update_fields=["state", "proposed_label"])
        audit.log(purpose, audit.Action.CORRECTION, reviewer, summary)


def give_up_inputs(purpose: Purpose, actor: str) -> int:
    """Let the stream go on past draws whose input will never come. Each counts as "cannot tell"."""
    with purpose.locked():
        draws = list(without_input(purpose).select_related("record"))
        for draw in draws:
            lose_input(draw, actor)
        if draws:
            audit.log(purpose, audit.Action.INPUTS_LOST, actor, f"{len(draws):,} draws count as “cannot tell”.")
        return len(draws)


def lift_veto(purpose: Purpose, draw: Draw, actor: str, reason: str) -> None:
    reason = checked_text(reason, "reason", is_required=True)
    with purpose.locked():
        draw.refresh_from_db()
        if not draw.is_veto:
            raise ConflictError("This item vetoes nothing.")
        draw.state = Draw.State.VETO_LIFTED
        draw.save(update_fields=["state"])
        audit.log(purpose, audit.Action.VETO_LIFTED, actor, f"{draw.record}: {reason}")


def _settle_correction(purpose: Purpose, draw: Draw, reviewer: str, label: str) -> None:
    is_confirmed = label == draw.proposed_label
    outcome = "confirmed" if is_confirmed else f"not confirmed: the second label is {label}"
    summary = f"The change of {draw} from {draw.label} to {draw.proposed_label} was {outcome}."
    audit.log(purpose, audit.Action.CORRECTION, reviewer, summary)
    _set_label(draw, label if is_confirmed else draw.label)


def _set_label(draw: Draw, label: str) -> None:
    draw.take_label(label)
    draw.save()
    # A label that agrees with a champion may show its challenger's mistake.
    if draw.is_error or not draw.is_hand_picked:
        _share_mistake(draw)


def _share_first_label(draw: Draw) -> None:
    """One blind label scores both champion and challenger."""
    twins = Draw.objects.filter(record=draw.record_id, item=draw.item, state=Draw.State.WAITS_FOR_LABEL)
    for twin in twins.exclude(origin=Draw.Origin.HAND_PICKED):
        await_label(twin)
        twin.save()


def _share_mistake(draw: Draw) -> None:
    """It holds wherever the record was drawn, so that going back to an earlier attempt cannot hide it."""
    same = Draw.objects.filter(record=draw.record_id, item=draw.item, is_error=False).exclude(pk=draw.pk)
    for other in same.exclude(label="").exclude(origin=Draw.Origin.HAND_PICKED):
        if other.attempt.is_error(other.answer, draw.label):
            reviewer = draw.reviews.filter(label=draw.label).latest("pk").reviewer
            other.reviews.create(kind=Review.Kind.CARRIED, reviewer=reviewer, label=draw.label)
            other.label, other.is_error = draw.label, True
            other.save(update_fields=["label", "is_error"])


def _checked_label(attempt: Attempt, label: str) -> str:
    spellings = {option.casefold(): option for option in (*attempt.labels, CANNOT_TELL)}
    label = checked_text(label, "label", is_required=True, limit=MAX_LABEL_LENGTH)
    label = label if label in attempt.labels else spellings.get(label.casefold(), as_label(label))
    if attempt.is_guard and label not in spellings:
        raise InputError(Problem(f"A label is one of {', '.join(spellings)}.", field="label"))
    return label
