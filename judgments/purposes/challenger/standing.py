"""A challenger's gate: the gate of any attempt, on the challenger's own sample."""

from collections.abc import Iterator

from judgments.core.figures_as_text import counted
from judgments.purposes.challenger.pool import ChallengerPool
from judgments.purposes.conflicts import Blocker, ConflictError
from judgments.purposes.gate.assessment import Gate, assess_pool
from judgments.purposes.models import Challenger, Draw, Purpose

OTHER_MODEL = "OTHER_MODEL"


def current_challenger(purpose: Purpose) -> Challenger:
    if purpose.challenger is None:
        raise ConflictError("This purpose has no challenger. Name one first.")
    return purpose.challenger


def assess_challenger(purpose: Purpose, challenger: Challenger) -> Gate:
    gate = assess_pool(purpose, ChallengerPool(challenger), list(_troubles(challenger)))
    unanswered = challenger.attempt.draws.filter(state__in=Draw.UNANSWERED)
    if not gate.blockers and (count := unanswered.count()):
        text = f"The challenger has yet to answer {counted(count, 'drawn input')}."
        gate.blockers = [Blocker("unanswered", text, "Wait for the worker.")]
    return gate


def other_model(challenger: Challenger) -> str | None:
    """The model that its backend has come to answer as, if it has changed."""
    return challenger.calls.filter(reason=OTHER_MODEL).values_list("model", flat=True).first()


def _troubles(challenger: Challenger) -> Iterator[Blocker]:
    if (model := other_model(challenger)) is not None:
        text = f"The backend now answers as “{model}”, and no longer as “{challenger.attempt.served_model}”."
        yield Blocker("stale", text, "Pin the model in the saved backend, and name the challenger again.")
    elif challenger.attempt.is_closed:
        yield Blocker("stale", "Records that it draws from have been deleted.", "Name the challenger again.")
    elif challenger.trouble:
        yield Blocker(
            "paused", f"The worker has paused. {challenger.trouble}", "Put that right, and try again."
        )
