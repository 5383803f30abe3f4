"""A classifier that Evalsite fitted to a dataset's labels. A run fits it, and a policy carries its weights."""

import re
from typing import TYPE_CHECKING

from judgments.core.areas.base import Area
from judgments.core.backends.base import TRAINED
from judgments.core.backends.local import EmbeddingBackend
from judgments.core.cases import as_text
from judgments.core.decisions import Failure, Reply, Request
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError, Problem
from judgments.core.questions import answers_to, from_distribution

if TYPE_CHECKING:
    from judgments.core.backends.weights import Weights


class TrainedBackend(EmbeddingBackend):
    weights: "Weights | None" = None

    @classmethod
    def of(cls, content: bytes) -> "TrainedBackend":
        """From weights as a policy stores them."""
        from judgments.core.backends.weights import Weights

        backend = cls()
        backend.weights = Weights.decode(content)
        return backend

    def answer(self, request: Request) -> Reply:
        return self._answer_with(self.weights, request)

    def _answer_with(self, weights: "Weights | None", request: Request) -> Reply:
        from judgments.core.backends.weights import grams_of

        if weights is None:
            detail = "The purpose has no policy for a trained model, or its weights have not arrived yet."
            return Reply(failure=Failure("NO_WEIGHTS", detail))
        text, answers = as_text(request.state), {}
        vector, grams = self.embedder.embed(text), grams_of(text)
        for name, question in request.questions.items():
            if set(weights.options.get(name, ())) != set(answers_to(question)):
                detail = f"The model was not trained on the question “{name}” with these options."
                return Reply(failure=Failure("UNSUPPORTED_QUESTION", detail))
            answers[name] = from_distribution(question, weights.probabilities(name, vector, grams))
        return Reply(answers=answers, model=weights.name, ahead_ms=self.embedder.ahead_ms(text))


def check_trainable(area: Area) -> None:
    if area.name != CUSTOM:
        cause = f"The trained backend learns questions of your own, and not the {area.name} area."
        raise InputError(Problem(cause, "Choose another backend."))


def is_trained_model(name: str) -> bool:
    """Whether it could be the `name` of some weights."""
    return bool(re.fullmatch(f"{TRAINED}-[0-9a-f]{{16}}", name))
