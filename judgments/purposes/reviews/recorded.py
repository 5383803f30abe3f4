from judgments.core.decisions import Status
from judgments.core.telemetry import UNSIGNED, WHOLE
from judgments.purposes.ingest.guessing import Guesser
from judgments.purposes.models import Attempt, Record


def recorded_answer(attempt: Attempt, record: Record, item: str) -> str | None:
    """What the application did on its own record, or would have done had this model been the signed one."""
    acted_on, said = record.acted_on, record.recommendation_value
    if record.reason not in UNSIGNED or said is None or record.model != attempt.served_model:
        return acted_on.get(item)
    name, policy = attempt.purpose.name, attempt.policy
    guesser = Guesser.under(name, policy.definition.definition) if policy else Guesser(name)
    actions = guesser.actions(Status.DECIDED, "", said)
    if attempt.is_guard:
        return actions.get(item, actions.get(WHOLE))
    if len(acted_on) == 1:
        return next(iter(actions.values()))
    # A selection is followed whole or not at all.
    return actions[item] if actions.keys() >= acted_on.keys() else None
