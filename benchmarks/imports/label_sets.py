"""Results in which a case has any number of labels, each of which becomes a yes/no question."""

from typing import Any

from benchmarks.datasets.gold import LabelQuestions, label_doubts
from benchmarks.imports.choices import Choices
from benchmarks.imports.labels import Labels, Meaning
from benchmarks.imports.rows import Result
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem
from judgments.core.files.options import FileOptions
from judgments.core.questions import Answer, YesNo


class LabelSets:
    def __init__(self, labels: Labels) -> None:
        if labels.options or labels.score_spans or labels.probability_spans or labels.has_lone_probability:
            cause = "One score or probability cannot stand for a list of labels."
            raise InputError(Problem(cause, "Leave its column out, or import each label by itself."))
        self._questions = LabelQuestions(labels.gold | labels.answers)
        if not self._questions.names:
            raise InputError(Problem("Every list of labels is empty.", "Check that this is the right column."))
        self.notes = ["Each label is a yes/no question of its own, and the figures count each by itself."]

    def definition(self, name: str) -> Definition:
        return Definition(name, {label: YesNo(f"Does “{label}” apply?") for label in self._questions.names})

    def expected(self, gold: Any) -> Any:
        return None if gold is None else self._questions.answers([gold] if isinstance(gold, str) else gold)

    def answers(self, result: Result) -> dict[str, Answer]:
        if result.outcome != "answered":
            return dict.fromkeys(self._questions.names, Answer(refused=True))
        labels = result.several or filter(None, [result.answer])
        return {name: Answer(pick=pick) for name, pick in self._questions.answers(labels).items()}


def meaning_of(labels: Labels, choices: Choices, options: FileOptions) -> Meaning | LabelSets:
    answers = {*labels.answers, *labels.options, *filter(None, [choices.yes_label])}
    if doubts := label_doubts(labels.gold, answers, options):
        raise InputError(*doubts)
    if labels.has_gold_lists:
        return LabelSets(labels)
    if labels.has_answer_lists:
        cause = "Some answers are lists of labels, and every right label is a single one."
        raise InputError(
            Problem(cause, "Give one answer a row, or the path of the one that counts.", field="answer")
        )
    return Meaning(labels, choices)
