"""System One: the protocol of TypeSafe's Jev and of compatible servers."""

from typing import Any

import msgspec

from judgments.core.backends.http import HttpBackend, InvalidReplyError, accepted
from judgments.core.cases import as_text
from judgments.core.decisions import Reply, Request
from judgments.core.questions import Answer, Choice, Question, Score, YesNo, from_distribution


class YesNoAnswer(msgspec.Struct, tag="noul"):
    noul: float


class ChoiceAnswer(msgspec.Struct, tag="choice"):
    choice: str
    probabilities: dict[str, float]
    confidence: float | None = None


class ScoreAnswer(msgspec.Struct, tag="score"):
    probabilities: dict[str, float]
    score: float | None = None
    confidence: float | None = None


TypedAnswer = YesNoAnswer | ChoiceAnswer | ScoreAnswer


class _Document(msgspec.Struct):
    answers: dict[str, TypedAnswer]


class SystemOneBackend(HttpBackend):
    def encode(self, request: Request) -> bytes:
        fields = self.with_options({"model": self.spec.model})
        questions = {name: _without_numbers(question) for name, question in request.questions.items()}
        return msgspec.json.encode(fields | {"state": _sendable(request.state), "questions": questions})

    def read(self, request: Request, document: dict[str, Any]) -> Reply:
        given = msgspec.convert(document, _Document).answers
        answers = {name: as_answer(name, request.questions.get(name), typed) for name, typed in given.items()}
        return accepted(request, answers)


def _sendable(value: Any) -> Any:
    """The protocol takes a text, an object or a list, so a bare number or boolean goes as text."""
    return as_text(value) if isinstance(value, int | float) else value


def _without_numbers(question: Question) -> Question:
    criteria: Any = question.criteria
    if isinstance(criteria, dict):
        criteria = {name: _sendable(description) for name, description in criteria.items()}
    elif criteria:
        criteria = list(map(_sendable, criteria))
    return msgspec.structs.replace(question, instructions=_sendable(question.instructions), criteria=criteria)


def as_answer(name: str, question: Question | None, given: TypedAnswer) -> Answer:
    match question, given:
        case YesNo(), YesNoAnswer():
            return Answer(probability=given.noul)
        case Choice(), ChoiceAnswer():
            return Answer(pick=given.choice, probabilities=given.probabilities, confidence=given.confidence)
        case Score(), ScoreAnswer() if given.probabilities:
            answer = from_distribution(question, given.probabilities)
            answer.confidence = given.confidence
            if given.score is not None:
                if not 0 <= round(given.score, 6) <= len(question.criteria) - 1:
                    raise InvalidReplyError(f"The answer to “{name}” has a score outside its levels.")
                answer.level = given.score
            return answer
    raise InvalidReplyError(f"The answer to “{name}” fits no question that was asked.")
