"""From a dataset's labels to questions that they answer."""

import re
from collections import Counter

from benchmarks.datasets.mapping import candidates
from benchmarks.datasets.models import DatasetVersion
from judgments.core.areas import BUILT_IN, area_of
from judgments.core.cases import Case, as_boolean, folded
from judgments.core.definition_files import MAX_QUESTIONS
from judgments.core.definitions import CUSTOM, Definition
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.files.columns import natural_order
from judgments.core.questions import MAX_OPTIONS, Choice, Question, YesNo

# The question that a plain label answers.
QUESTION = "label"


def propose_definition(dataset: DatasetVersion) -> Definition:
    if dataset.area in BUILT_IN:
        return BUILT_IN[dataset.area].default_definition()
    labels = labels_by_question(dataset)
    if not labels:
        raise InputError(Problem(f"{dataset} has no labels to propose options from.", "Write your own."))
    if len(labels) > MAX_QUESTIONS:
        cause = f"The labels answer {len(labels):,} questions, and a definition holds {MAX_QUESTIONS}."
        raise InputError(Problem(cause, "Write those that you need."))
    questions = {
        name: _question(_subject(dataset) if name == QUESTION else name, counts, is_alone=len(labels) == 1)
        for name, counts in labels.items()
    }
    return Definition(dataset.name, questions)


def check_labels(dataset: DatasetVersion, definition: Definition) -> None:
    """Report labels that no option matches, while the definition can still be corrected."""
    if definition.area != CUSTOM or dataset.area != CUSTOM:
        return
    area, problems = area_of(definition), Problems()
    labels = dataset.summary.labels_by_question
    # A map may hold labels for questions that are not asked, as long as one of them is.
    asked = [name for name in labels if not name or name in definition.questions] or list(labels)[:1]
    for name in asked:
        for label in labels[name]:
            try:
                area.items(Case(None, expected={name: label} if name else label), {})
            except InputError as error:
                problems.add(*(problem for problem in error.problems if problem not in problems.found))
    problems.raise_if_any()


def labels_by_question(dataset: DatasetVersion) -> dict[str, Counter[str]]:
    """Plain labels beside maps that all name one question answer that question."""
    labels = {name: Counter(counts) for name, counts in dataset.summary.labels_by_question.items()}
    if plain := labels.pop("", None):
        labels.setdefault(next(iter(labels), QUESTION), Counter()).update(plain)
    return labels


def _subject(dataset: DatasetVersion) -> str:
    """A column called “is_urgent” says what is asked; one called “label” leaves only the dataset's name."""
    columns = dataset.summary.mapping.get("expected", [])
    if len(columns) != 1 or candidates("expected", columns):
        return dataset.name
    return re.sub(r"(?i)^is[\s_-]+", "", columns[0])


def _question(subject: str, labels: Counter[str], *, is_alone: bool) -> Question:
    subject = re.sub(r"[\s_-]+", " ", subject).strip()
    if all(as_boolean(label) is not None for label in labels):
        return YesNo(f"Does “{subject}” apply to this input?", {"true": subject, "false": f"not {subject}"})
    # The commonest spelling names the option.
    spellings = {folded(label): label.strip() for label, _ in reversed(labels.most_common())}
    if len(spellings) > MAX_OPTIONS:
        cause = f"There are more different labels than the {MAX_OPTIONS} options that a choice can hold."
        raise InputError(Problem(cause, "Check that the right column is the label, or merge labels."))
    if len(spellings) == 1:
        spellings.setdefault("something else", "something else")
    options = sorted(spellings.values(), key=natural_order)
    instructions = f"Which {'option' if is_alone else subject} fits this input best?"
    return Choice(instructions=instructions, criteria=dict.fromkeys(options))
