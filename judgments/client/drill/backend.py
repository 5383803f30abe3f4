"""The drill's stand-in for a model."""

import asyncio
import re

from judgments.core.areas.base import Area
from judgments.core.backends.base import Backend
from judgments.core.decisions import Failure, Reply, Request
from judgments.core.questions import Answer, YesNo, from_distribution

HANG_S = 3


class ScriptedBackend(Backend):
    """It reads what to do from the ticket in the request, and answers with certainty."""

    def __init__(self, area: Area) -> None:
        self.allowing = {kind.name: kind.allow == kind.yes for kind in area.kinds}
        self.asked: list[str] = []
        self.open: set[str] = set()
        # Calls whose script is to wait stay open until this is set.
        self.is_released = False

    async def ask(self, request: Request, body: bytes) -> Reply:
        found = re.search(r"drill-(allow|deny|fail|hang|wait)-(\d+)", body.decode())
        assert found, "the input reaches the backend"
        ticket, script, number = found[0], found[1], int(found[2])
        self.asked.append(ticket)
        self.open.add(ticket)
        try:
            # Answers come back in another order than the calls were made in.
            await asyncio.sleep(HANG_S if script == "hang" else -number % 7 / 1000)
            while script == "wait" and not self.is_released:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        finally:
            self.open.discard(ticket)
        if script == "fail":
            return Reply(failure=Failure("HTTP_503", "A scripted failure."))
        return Reply(self._answers(request, script != "deny"), model="stand-in-for-the-drill")

    def _answers(self, request: Request, allows: bool) -> dict[str, Answer]:
        answers = {}
        for name, question in request.questions.items():
            if isinstance(question, YesNo):
                answers[name] = Answer(probability=float(allows == self.allowing.get(name, True)))
            else:
                certain = dict.fromkeys(question.options, 0.0) | {question.options[0]: 1.0}
                answers[name] = from_distribution(question, certain)
        return answers
