"""The same backend, asked the same choices in another guise. A sound answer does not change."""

import random
from abc import abstractmethod
from typing import Any

import msgspec

from judgments.core.backends.base import Backend
from judgments.core.decisions import Reply, Request
from judgments.core.questions import Choice


class Permuted(Backend):
    def __init__(self, backend: Backend, seed: str) -> None:
        self.backend, self.seed = backend, seed

    @property
    def default_retries(self) -> int:  # type: ignore[override]
        return self.backend.default_retries

    @abstractmethod
    def shown(self, question: Choice) -> dict[str, tuple[str, Any]]:
        """Each option's real name and its description, by the name that the backend sees."""

    def encode(self, request: Request) -> bytes:
        return self.backend.encode(self._disguised(request))

    async def ask(self, request: Request, body: bytes) -> Reply:
        reply = await self.backend.ask(self._disguised(request), body)
        for name, answer in reply.answers.items():
            question = request.questions[name]
            if isinstance(question, Choice) and answer.pick is not None:
                shown = self.shown(question)
                answer.pick = shown[answer.pick][0]
                stated = answer.probabilities or {}
                answer.probabilities = {shown[as_seen][0]: share for as_seen, share in stated.items()}
        return reply

    def _disguised(self, request: Request) -> Request:
        questions = dict(request.questions)
        for name, question in questions.items():
            if isinstance(question, Choice):
                criteria = {as_seen: description for as_seen, (_, description) in self.shown(question).items()}
                questions[name] = msgspec.structs.replace(question, criteria=criteria)
        return msgspec.structs.replace(request, questions=questions)

    def _other_order(self, count: int) -> list[int]:
        order = random.Random(self.seed).sample(range(count), count)
        return order[::-1] if order == sorted(order) else order


class Shuffled(Permuted):
    def shown(self, question: Choice) -> dict[str, tuple[str, Any]]:
        options = question.options
        reordered = (options[place] for place in self._other_order(len(options)))
        return {option: (option, question.criteria[option]) for option in reordered}


class Renamed(Permuted):
    """Options keep their places and get neutral names. One without a description is described by its name."""

    def shown(self, question: Choice) -> dict[str, tuple[str, Any]]:
        numbered = zip(self._other_order(len(question.criteria)), question.criteria.items(), strict=True)
        return {f"option_{number + 1}": (option, text or option) for number, (option, text) in numbered}
