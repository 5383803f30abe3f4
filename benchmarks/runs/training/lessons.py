"""What one backend of a run is taught, and which model may answer each of its cases."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmarks.runs.models import RunBackend
from benchmarks.runs.training.eligibility import learnt_splits
from benchmarks.runs.training.fitting import Features, deal_folds, fit
from judgments.core.areas.base import Area
from judgments.core.areas.custom import REQUEST
from judgments.core.backends.local import option_texts
from judgments.core.backends.similarity import Embedder
from judgments.core.backends.weights import Weights
from judgments.core.cases import Case, as_text
from judgments.core.errors import InputError, Problem
from judgments.core.questions import Question, answers_to


@dataclass(frozen=True)
class Lesson:
    text: str
    # By question.
    labels: dict[str, str]
    # None for an option's own wording, which every fold learns. So each knows every option, however rare.
    fold: int | None = None


@dataclass(frozen=True)
class Course:
    questions: dict[str, Question]
    # The only way by which a label reaches a fit.
    lessons: list[Lesson]
    # By the text of each case that is learnt or asked.
    folds: dict[str, int]

    @classmethod
    def of(cls, backend: RunBackend) -> Self:
        dataset, area, asked = backend.run.dataset, backend.definition.area, backend.run.options.split
        splits, questions = learnt_splits(dataset), area.definition.questions
        every = dataset.cases_between(0, dataset.case_count).values()
        cases = [case for case in every if asked in ("", case.split) or (case.split or "") in splits]
        texts = [text_of(area, case) for case in cases]
        labels = [_labels(area, case) if (case.split or "") in splits else {} for case in cases]
        _check_labels(questions, labels)
        folds = deal_folds(
            np.array([case.group_key() for case in cases]),
            np.array([area.fingerprint(case.input) for case in cases]),
            np.array(list(map(bool, labels))),
        ).tolist()
        lessons = [
            Lesson(text, {name: option})
            for name, question in questions.items()
            for option, text in zip(answers_to(question), option_texts(question), strict=True)
        ]
        lessons += [Lesson(*each) for each in zip(texts, labels, folds, strict=True) if each[1]]
        return cls(questions, lessons, dict(zip(texts, folds, strict=True)))

    def features(self, embedder: Embedder) -> Features:
        texts = [lesson.text for lesson in self.lessons]
        return Features.of(texts, embedder.embed_all(texts))

    def fit_without(self, fold: int, features: Features) -> Weights:
        options, matrices = {name: answers_to(question) for name, question in self.questions.items()}, {}
        for name in self.questions:
            rows = [at for at, each in enumerate(self.lessons) if each.fold != fold and name in each.labels]
            labels = [options[name].index(self.lessons[at].labels[name]) for at in rows]
            matrices[name] = fit(features.rows(np.array(rows)), np.array(labels))
        return Weights(options, matrices)


def text_of(area: Area, case: Case) -> str:
    """What the backend is shown."""
    return as_text(area.next_requests(case.input, {})[REQUEST].state)


def _labels(area: Area, case: Case) -> dict[str, str]:
    return {item.kind: item.gold for item in area.items(case, {}) if item.gold is not None}


def _check_labels(questions: Iterable[str], labels: list[dict[str, str]]) -> None:
    for name in questions:
        if len({each[name] for each in labels if name in each}) < 2:
            cause = f"The cases to learn from have fewer than two different labels for the question “{name}”."
            raise InputError(Problem(cause, "Label more cases, or choose another backend."))
