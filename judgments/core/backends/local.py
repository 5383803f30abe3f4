"""A small model on the CPU that compares the input with the words of each option."""

import asyncio
from abc import abstractmethod
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from judgments.core.backends.base import Backend
from judgments.core.backends.specs import BUILT_IN
from judgments.core.cases import NO, YES, as_text
from judgments.core.decisions import Failure, Reply, Request
from judgments.core.errors import InputError, Problem
from judgments.core.questions import Choice, Question, Score, YesNo, answers_to, from_distribution

if TYPE_CHECKING:
    from judgments.core.backends.similarity import Embedder


class EmbeddingBackend(Backend):
    """A backend that reads its input through the local model, unless it is given another source of vectors."""

    # Requests that queued for the CPU would report their wait as the model's latency.
    max_concurrency = 1
    default_retries = 0

    def __init__(self, embedder: "Embedder | None" = None) -> None:
        self._embedder = embedder

    @property
    def embedder(self) -> "Embedder":
        assert self._embedder is not None
        return self._embedder

    async def prepare(self, progress: Callable[[str], None]) -> None:
        check_installed()
        from judgments.core.backends.similarity import load_model

        self._embedder = self._embedder or await asyncio.to_thread(load_model, progress)

    async def ask(self, request: Request, body: bytes) -> Reply:
        if self.embedder.is_instant:
            return self.answer(request)
        return await asyncio.to_thread(self.answer, request)

    @abstractmethod
    def answer(self, request: Request) -> Reply: ...


class LocalBackend(EmbeddingBackend):
    def answer(self, request: Request) -> Reply:
        try:
            check_comparable(request.questions)
        except InputError as error:
            return Reply(failure=Failure("UNSUPPORTED_QUESTION", str(error)))
        text, answers = as_text(request.state), {}
        state = self.embedder.embed(text)
        for name, question in request.questions.items():
            shares = self.embedder.shares(state, option_texts(question))
            answers[name] = from_distribution(question, dict(zip(answers_to(question), shares, strict=True)))
        return Reply(answers=answers, model=BUILT_IN["local"].model, ahead_ms=self.embedder.ahead_ms(text))


def check_installed() -> None:
    if find_spec("fastembed") is None:
        raise InputError("This backend needs the client's extra: `pip install './client[local]'`.")


def check_comparable(questions: Mapping[str, Question]) -> None:
    for name, question in questions.items():
        if isinstance(question, YesNo) and not all(map((question.criteria or {}).get, ("true", "false"))):
            cause = (
                "The local backend compares the input with a description of each answer, "
                f"and the yes/no question “{name}” does not describe both."
            )
            raise InputError(Problem(cause, "Give it criteria for true and false, or choose another backend."))


def option_texts(question: Question) -> tuple[str, ...]:
    """In the order of `answers_to`."""
    if isinstance(question, Score):
        return tuple(map(as_text, question.criteria))
    if isinstance(question, Choice):
        return tuple(
            option.replace("_", " ") + (f": {as_text(description)}" if description else "")
            for option, description in question.criteria.items()
        )
    criteria = question.criteria or {}
    return as_text(criteria.get("true") or YES), as_text(criteria.get("false") or NO)
