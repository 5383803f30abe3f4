"""A small model on the CPU that compares the input with the words of each option."""

import asyncio
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from judgments.core.backends.base import Backend
from judgments.core.backends.specs import BUILT_IN
from judgments.core.cases import as_text
from judgments.core.decisions import Failure, Reply, Request
from judgments.core.errors import InputError, Problem
from judgments.core.questions import Answer, Choice, Question, Score, YesNo, from_distribution

if TYPE_CHECKING:
    from judgments.core.backends.similarity import SimilarityModel


class LocalBackend(Backend):
    # Requests that queued for the CPU would report their wait as the model's latency.
    max_concurrency = 1
    default_retries = 0
    _model: "SimilarityModel"

    async def prepare(self, progress: Callable[[str], None]) -> None:
        if find_spec("fastembed") is None:
            raise InputError("The local backend needs the client's extra: `pip install './client[local]'`.")
        from judgments.core.backends.similarity import load_model

        self._model = await asyncio.to_thread(load_model, progress)

    async def ask(self, request: Request, body: bytes) -> Reply:
        try:
            check_comparable(request.questions)
        except InputError as error:
            return Reply(failure=Failure("UNSUPPORTED_QUESTION", str(error)))
        return Reply(answers=await asyncio.to_thread(self._answer, request), model=BUILT_IN["local"].model)

    def _answer(self, request: Request) -> dict[str, Answer]:
        state = self._model.embed(as_text(request.state))
        answers = {}
        for name, question in request.questions.items():
            shares = self._model.shares(state, _option_texts(question))
            if isinstance(question, YesNo):
                answers[name] = Answer(probability=shares[0])
            else:
                answers[name] = from_distribution(question, dict(zip(question.options, shares, strict=True)))
        return answers


def check_comparable(questions: Mapping[str, Question]) -> None:
    for name, question in questions.items():
        if isinstance(question, YesNo) and not all(map((question.criteria or {}).get, ("true", "false"))):
            cause = (
                "The local backend compares the input with a description of each answer, "
                f"and the yes/no question “{name}” does not describe both."
            )
            raise InputError(Problem(cause, "Give it criteria for true and false, or choose another backend."))


def _option_texts(question: Question) -> tuple[str, ...]:
    if isinstance(question, Score):
        return tuple(map(as_text, question.criteria))
    if isinstance(question, Choice):
        return tuple(
            option.replace("_", " ") + (f": {as_text(description)}" if description else "")
            for option, description in question.criteria.items()
        )
    assert question.criteria is not None
    return as_text(question.criteria["true"]), as_text(question.criteria["false"])
