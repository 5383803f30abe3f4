"""What an application would do on a drawn input, if it enforced the challenger."""

import asyncio
from typing import TYPE_CHECKING, cast

import msgspec

from judgments.backends.resolve import key_for
from judgments.core.backends.base import TRAINED, Backend
from judgments.core.backends.connect import connect
from judgments.core.decide import decide
from judgments.core.decisions import Mode, Status, Trouble
from judgments.core.errors import InputError
from judgments.core.rule import ALLOW
from judgments.core.telemetry import WHOLE
from judgments.core.thresholds import Fallback
from judgments.policies.weights import trained_backend
from judgments.purposes.actions import actions_in, as_label
from judgments.purposes.models import Challenger, ChallengerCall, Record

if TYPE_CHECKING:
    from judgments.client.judgment import Judgment


class Asker:
    """Asks and reads as the client does. The backend is opened for the first call."""

    def __init__(self, challenger: Challenger) -> None:
        self.challenger, self._runner = challenger, asyncio.Runner()
        self._backend: Backend | None = None

    def close(self) -> None:
        if self._backend:
            self._runner.run(self._backend.close())
        self._runner.close()

    def call(self, record: Record) -> ChallengerCall:
        """Not yet stored. Raises `InputError` where the set-up is at fault, which says nothing of the model."""
        from judgments.backends.throttle import throttle_for
        from judgments.client.choices import Router, Selector
        from judgments.client.guards import Guard

        challenger, spec, judgment = self.challenger, self.challenger.spec, self._judgment(record)
        assert spec is not None
        reader = {each.kind: each for each in (Guard, Router, Selector)}[challenger.kind]  # type: ignore[index]
        backend, area, throttle = self._opened(), judgment.policy.area, throttle_for(spec)
        try:
            asking = decide(area, backend, judgment.input, budget_ms=challenger.budget_ms, throttle=throttle)
            reader.read(judgment, self._runner.run(asking))
        except InputError:
            judgment.status, judgment.reason = Status.ERROR, "INVALID_INPUT"
        decision, usage = judgment.decision, judgment.decision.usage
        if decision.failure and decision.failure.trouble == Trouble.SET_UP:
            raise InputError(decision.failure.detail)
        actions = actions_in(reader.parts(judgment))
        if len(judgment.items) == 1 and judgment.policy.rule.kinds[judgment.items[0].kind].is_own_action:
            # Other calls of the batch may be unguarded.
            actions[as_label(judgment.items[0].key)] = actions[WHOLE]
        return ChallengerCall(
            challenger=challenger,
            record=record,
            status=judgment.status,
            reason=judgment.reason,
            model=decision.model or "",
            elapsed_ms=decision.elapsed_ms or 0,
            cost_usd=spec.cost_usd(*msgspec.structs.astuple(usage)) if usage else None,
            actions=msgspec.json.encode(actions).decode(),
        )

    def _judgment(self, record: Record) -> "Judgment":
        from judgments.client.judgment import Judgment
        from judgments.client.policy import Policy
        from judgments.client.tasks import Task

        attempt = self.challenger.attempt
        saved = attempt.policy
        assert saved is not None
        model = attempt.served_model if self.challenger.is_model_known else None
        fallback = cast(Fallback, attempt.fallback)
        policy = Policy(
            Mode.ENFORCE, attempt.version, saved.definition.area, saved.thresholds, fallback, saved.kind, model
        )
        return Judgment(policy, Task(), input=record.input_value)

    def _opened(self) -> Backend:
        if self._backend is None:
            spec = self.challenger.spec
            assert spec is not None
            if spec.protocol == TRAINED and (policy := self.challenger.attempt.policy):
                self._backend = trained_backend(policy)
            else:
                self._backend = connect(spec, key_for(spec), concurrency=1)
            self._runner.run(self._backend.prepare(lambda activity: None))
        return self._backend


def answer_in(call: ChallengerCall, item: str) -> str | None:
    """Its label for one action of the record."""
    actions = call.acted_on
    if item in actions:
        return actions[item]
    if list(actions) == [WHOLE]:
        return actions[WHOLE]
    if call.status == Status.ERROR and not actions:
        return None
    # A call that the challenger does not guard goes ahead.
    return ALLOW if call.challenger.kind == "guard" and item != WHOLE else None
