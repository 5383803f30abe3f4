"""What each record comes to. It is settled here, once, and stored with the record."""

from functools import lru_cache
from typing import NamedTuple

import msgspec

from judgments.core import telemetry
from judgments.core.decisions import Status
from judgments.core.rule import ALLOW, DENY
from judgments.purposes.actions import Actions, actions_in
from judgments.purposes.creating import version_of
from judgments.purposes.ingest.guessing import Guesser
from judgments.purposes.models import Purpose


class Settled(NamedTuple):
    # `Actions` as JSON, and how many they are.
    actions: str
    size: int
    # A guard's word on the whole decision, which is a denial if it denies any action. Otherwise empty.
    verdict: str

    @classmethod
    def of(cls, actions: Actions, *, may_rule: bool) -> "Settled":
        verdict = next((ruling for ruling in (DENY, ALLOW) if may_rule and ruling in actions.values()), "")
        return cls(msgspec.json.encode(actions).decode(), len(actions), verdict)


def guesser_for(purpose: Purpose, version: str) -> Guesser:
    for policy in (purpose.policy, purpose.enforcement and purpose.enforcement.policy):
        if policy and version_of(policy) == version:
            return Guesser.under(purpose.name, policy.definition.definition)
    return Guesser(purpose.name)


def settled(line: telemetry.Record, guesser: Guesser) -> Settled:
    is_decided = line.status == Status.DECIDED
    if line.parts:
        actions = actions_in(line.parts)
    elif is_decided and not isinstance(line.recommendation, dict):
        return _of_one_word(guesser, line.reason, line.recommendation)
    else:
        input = msgspec.json.decode(line.input) if isinstance(line.input, msgspec.Raw) else line.input
        actions = guesser.actions(line.status, line.reason, line.recommendation, input)
    return Settled.of(actions, may_rule=is_decided and line.kind in (None, "guard"))


@lru_cache(maxsize=256)
def _of_one_word(guesser: Guesser, reason: str, recommendation: str | None) -> Settled:
    """Most recommendations are one of a few words, so they are worth remembering."""
    return Settled.of(guesser.actions(Status.DECIDED, reason, recommendation), may_rule=True)
