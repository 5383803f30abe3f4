"""Synthetic answers, which only show that the wiring works."""

import asyncio
import hashlib
import random

from judgments.core.backends.base import Backend
from judgments.core.backends.specs import BUILT_IN
from judgments.core.decisions import Reply, Request
from judgments.core.questions import Answer, Question, YesNo, from_distribution


class OfflineBackend(Backend):
    """The same request always gets the same answers, and they have nothing to do with its meaning."""

    async def ask(self, request: Request, body: bytes) -> Reply:
        # Without a pause, a run would starve the tasks that store its results and watch for a cancel.
        await asyncio.sleep(0)
        dice = random.Random(hashlib.blake2b(body, digest_size=8).digest())
        answers = {name: _synthetic_answer(question, dice) for name, question in request.questions.items()}
        return Reply(answers=answers, model=BUILT_IN["offline"].model)


def _synthetic_answer(question: Question, dice: random.Random) -> Answer:
    if isinstance(question, YesNo):
        return Answer(probability=round(dice.random(), 4))
    weights = {option: dice.expovariate(1) ** 3 for option in question.options}
    total = sum(weights.values())
    return from_distribution(question, {option: round(weight / total, 4) for option, weight in weights.items()})
