"""Typed questions, in System One's own format, and what counts as an answer to one."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from judgments.core.cases import NO, YES
from judgments.core.thresholds import DECIMALS

MAX_OPTIONS = 255
MAX_LEVELS = 10


class YesNo(msgspec.Struct, tag="noul", omit_defaults=True, forbid_unknown_fields=True):
    instructions: Any = None
    # Keyed "true" and "false".
    criteria: dict[str, Any] | None = None


class Choice(msgspec.Struct, tag="choice", omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    instructions: Any = None
    # Option name to description. The order is part of the question.
    criteria: Annotated[dict[str, Any], msgspec.Meta(min_length=2, max_length=MAX_OPTIONS)]

    @property
    def options(self) -> list[str]:
        return list(self.criteria)


class Score(msgspec.Struct, tag="score", omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    instructions: Any = None
    # One description a level, lowest first.
    criteria: Annotated[list[Any], msgspec.Meta(min_length=2, max_length=MAX_LEVELS)]

    @property
    def options(self) -> list[str]:
        return [str(level) for level in range(len(self.criteria))]


Question = YesNo | Choice | Score


class Answer(msgspec.Struct, omit_defaults=True):
    """One answer, exactly as the backend gave it."""

    # P(yes) of a yes/no question.
    probability: float | None = None
    # The chosen option or the likeliest level; "yes" or "no" where P(yes) was not given.
    pick: str | None = None
    # By option or level. A pick with one score holds only its own.
    probabilities: dict[str, float] | None = None
    confidence: float | None = None
    # The expected level of a score question, counted from 0.
    level: float | None = None
    refused: bool = False

    @property
    def probability_of_pick(self) -> float | None:
        if self.pick is None or self.probabilities is None:
            return None
        return self.probabilities.get(self.pick)


def answers_to(question: Question) -> list[str]:
    return [YES, NO] if isinstance(question, YesNo) else question.options


def above_chance(probability: float, options: int) -> float:
    """A pick's confidence: 0 where it is no likelier than a blind guess, and 1 where it is certain."""
    chance = 1 / options
    return max(0.0, (probability - chance) / (1 - chance))


def from_pick(question: Question, pick: str, score: float | None) -> Answer:
    """The answer of a backend that names one option. Only of two answers does the other's share follow."""
    if isinstance(question, YesNo) and pick in (YES, NO) and score is not None and score > 0.5:
        return Answer(probability=score if pick == YES else round(1 - score, DECIMALS))
    answer = Answer(pick=pick)
    if score is not None:
        answer.probabilities, answer.confidence = {pick: score}, above_chance(score, len(answers_to(question)))
    if isinstance(question, Score) and pick in question.options:
        answer.level = int(pick)
    return answer


def from_distribution(question: Question, probabilities: dict[str, float]) -> Answer:
    """The answer of a backend that gives a distribution alone. A tie goes to the first name in sort order."""
    if isinstance(question, YesNo):
        return Answer(probability=probabilities[YES] if YES in probabilities else 1 - probabilities[NO])
    pick = max(sorted(probabilities), key=probabilities.__getitem__)
    if len(probabilities) == 1:
        return from_pick(question, pick, probabilities[pick])
    confidence = above_chance(probabilities[pick], len(question.options))
    answer = Answer(pick=pick, probabilities=probabilities, confidence=confidence)
    if isinstance(question, Score):
        answer.level = sum(level * probabilities.get(name, 0) for level, name in enumerate(question.options))
    return answer


def fault_in_answers(questions: Mapping[str, Question], answers: Mapping[str, Answer]) -> str | None:
    """Why these answers cannot be accepted, or None. Answers are never repaired."""
    if answers.keys() != questions.keys():
        return f"Expected answers to {sorted(questions)} but got {sorted(answers)}."
    for name, question in questions.items():
        if fault := _fault_in_answer(question, answers[name]):
            return f"The answer to “{name}” {fault}."
    return None


def fault_in_distribution(probabilities: Mapping[str, float]) -> str | None:
    if not all(0 <= probability <= 1 for probability in probabilities.values()):
        return "has a probability outside 0 to 1"
    # Backends round to two decimals, so each option may be off by 0.005.
    tolerance = min(0.005 * len(probabilities) + 0.001, 0.1)
    total = sum(probabilities.values())
    if round(abs(total - 1), DECIMALS) > round(tolerance, DECIMALS):
        return f"has probabilities that sum to {total:.4g}"
    return None


def _fault_in_answer(question: Question, answer: Answer) -> str | None:
    if answer.refused:
        return None
    if isinstance(question, YesNo) and answer.pick is None:
        is_valid = answer.probability is not None and 0 <= answer.probability <= 1
        return None if is_valid else "has no probability between 0 and 1"
    options, stated = answers_to(question), answer.probabilities or {}
    if answer.pick not in options:
        return "picks none of the options"
    if stated.keys() <= {answer.pick}:
        if not all(0 <= score <= 1 for score in stated.values()):
            return "has a score outside 0 to 1"
    elif stated.keys() != set(options):
        return "does not give one probability for each option"
    elif fault := fault_in_distribution(stated):
        return fault
    if answer.confidence is not None and not 0 <= answer.confidence <= 1:
        return "has a confidence outside 0 to 1"
    return None
