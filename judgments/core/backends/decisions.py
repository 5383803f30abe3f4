"""The OpenAI Decisions protocol, in which any single question may be refused."""

from typing import Any

import msgspec

from judgments.core.backends.http import HttpBackend, InvalidReplyError, accepted
from judgments.core.backends.systemone import ChoiceAnswer, ScoreAnswer, YesNoAnswer, as_answer
from judgments.core.cases import as_text
from judgments.core.decisions import Reply, Request
from judgments.core.questions import Answer, Choice, Question, Score


class _Share(msgspec.Struct):
    value: str | int
    probability: float


class _Refusal(msgspec.Struct, tag="refusal"):
    name: str | None = None


class _Predicate(msgspec.Struct, tag="predicate"):
    probability: float
    name: str | None = None


class _Choice(msgspec.Struct, tag="choice"):
    choice: str
    probabilities: list[_Share]
    confidence: float | None = None
    name: str | None = None


class _Score(msgspec.Struct, tag="score"):
    probabilities: list[_Share]
    score: float | None = None
    confidence: float | None = None
    name: str | None = None


_Given = _Refusal | _Predicate | _Choice | _Score


class _Document(msgspec.Struct):
    answers: list[_Given]


class DecisionsBackend(HttpBackend):
    def encode(self, request: Request) -> bytes:
        fields = self.with_options({"model": self.spec.model})
        questions = [_question(name, question) for name, question in request.questions.items()]
        return msgspec.json.encode(fields | {"input": as_text(request.state), "questions": questions})

    def read(self, request: Request, document: dict[str, Any]) -> Reply:
        given = msgspec.convert(document, _Document).answers
        if len(given) != len(request.questions):
            raise InvalidReplyError(f"Expected {len(request.questions)} answers but got {len(given)}.")
        pairs = zip(request.questions.items(), given, strict=True)
        return accepted(request, {name: _answer(name, question, one) for (name, question), one in pairs})


def _question(name: str, question: Question) -> dict[str, Any]:
    instructions = "" if question.instructions is None else as_text(question.instructions)
    if isinstance(question, Choice):
        choices = [{"value": option, **_described(text)} for option, text in question.criteria.items()]
        instructions = instructions or "Which choice fits the input best?"
        return {"type": "choice", "name": name, "instructions": instructions, "choices": choices}
    if isinstance(question, Score):
        levels = [{"label": str(level), **_described(text)} for level, text in enumerate(question.criteria)]
        instructions = instructions or "Which level fits the input best?"
        return {"type": "score", "name": name, "instructions": instructions, "levels": levels}
    # A predicate has no place for criteria but its instructions.
    criteria = [
        f"It is {truth} when: {as_text(text)}" for truth, text in (question.criteria or {}).items() if text
    ]
    return {"type": "predicate", "name": name, "instructions": "\n".join([instructions, *criteria]).strip()}


def _described(description: Any) -> dict[str, str]:
    return {} if description is None else {"description": as_text(description)}


def _answer(name: str, question: Question, given: _Given) -> Answer:
    if given.name not in (None, name):
        raise InvalidReplyError(f"The answer in the place of “{name}” is named “{given.name}”.")
    if isinstance(given, _Refusal):
        return Answer(refused=True)
    if isinstance(given, _Predicate):
        return as_answer(name, question, YesNoAnswer(given.probability))
    probabilities = {str(share.value): share.probability for share in given.probabilities}
    if len(probabilities) != len(given.probabilities):
        raise InvalidReplyError(f"The answer to “{name}” gives an option twice.")
    if isinstance(given, _Choice):
        return as_answer(name, question, ChoiceAnswer(given.choice, probabilities, given.confidence))
    return as_answer(name, question, ScoreAnswer(probabilities, given.score, given.confidence))
