from judgments.purposes.models import CANNOT_TELL, Draw, Review

# Without an answer the draw would pass for an abstention, which no error rate counts.
NEVER_ASKED = "(never asked)"


def lose_input(draw: Draw, actor: str) -> None:
    """Nobody can review it, so it counts as "cannot tell": losing an input must never help a gate."""
    if draw.attempt.is_on_trial and draw.state != Draw.State.WAITS_FOR_LABEL:
        draw.answer = NEVER_ASKED
    elif draw.state == Draw.State.WAITS_FOR_INPUT:
        draw.answer = draw.record.acted_on[draw.item]
    draw.reviews.create(kind=Review.Kind.NO_INPUT, reviewer=actor, label=CANNOT_TELL)
    draw.take_label(CANNOT_TELL)
    draw.state = Draw.State.INPUT_LOST
    draw.save()
