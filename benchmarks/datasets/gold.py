"""Right labels as files hold them: marks for “no label”, slips of punctuation, and lists of labels."""

import re
import shlex
from collections.abc import Collection, Iterable
from typing import Any

from benchmarks.datasets.columns import Doubt, Offer
from judgments.core.cases import NO, YES, as_text, folded
from judgments.core.definition_files import MAX_QUESTIONS
from judgments.core.definitions import NONE
from judgments.core.errors import InputError, Problem
from judgments.core.files.cells import nested_in
from judgments.core.files.options import FileOptions

_MARKS = {"-1", "-1.0", "-100", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "\\n", "?", "-"}
_PUNCTUATION = re.compile(r"[\W_]+")
_MOST_DOUBTS = 20

ALTERNATIVES = Problem(
    "The row lists several answers of which any is right, and a case has one right label.",
    "Keep one, or read only the first by adding .0 to its path.",
    field="expected",
)


class Corrections:
    """What the file's owner has said about its labels."""

    def __init__(self, options: FileOptions) -> None:
        self._new: dict[str, str | None] = {}
        for pair in options.relabel:
            old, equals, new = pair.rpartition("=")
            if not equals or not new.strip():
                raise InputError(
                    Problem(f"“{pair}” does not rename a label.", "Write OLD=NEW.", field="relabel")
                )
            self._new[old.strip()] = new.strip()
        for mark in options.unlabelled:
            # A spreadsheet writes -1 as -1.0.
            self._new |= dict.fromkeys(
                [mark.strip().removesuffix(".0"), f"{mark.strip().removesuffix('.0')}.0"]
            )

    def __call__(self, label: Any) -> Any:
        return self._new.get(as_text(label), label) if self._new and label is not None else label


def label_doubts(labels: Iterable[str], answers: Collection[str] | None, options: FileOptions) -> list[Problem]:
    """About labels that no answer or option equals.

    While no `answers` are known, `labels` come commonest first, and the commonest spelling is the option.
    """
    labels = list(labels)
    by_letters = {_letters(each): each for each in reversed(labels if answers is None else sorted(answers))}
    if answers is None:
        # Evalsite's own option for handing a case to a person is no mark.
        labels = [label for label in labels if label != NONE]
        answers = [label for label in by_letters.values() if not is_mark(label)]
    known = {folded(answer).removesuffix(".0") for answer in answers}
    doubts: list[Problem] = []
    for label in sorted(labels):
        if label in options.keep_label or folded(label).removesuffix(".0") in known:
            continue
        keep = Offer("keep_label", label, f"“{label}” is a label of its own")
        or_keep = f"or that it is a label of its own (--keep-label={shlex.quote(label)})."
        if is_mark(label):
            unlabelled = Offer("unlabelled", label, f"“{label}” means that the case has no label")
            cause = f"Is “{label}” a label, or does it mark cases without one?"
            remedy = f"Say that it means no label (--unlabelled={shlex.quote(label)}), {or_keep}"
            doubts.append(Doubt(cause, remedy, field="expected", offers=(unlabelled, keep)))
        elif re.search(r"[^\W\d_]", label) and (answer := by_letters.get(_letters(label))):
            same = Offer("relabel", f"{label}={answer}", f"“{label}” is the same as “{answer}”")
            cause = f"Is the label “{label}” the same as “{answer}”? They differ only in punctuation."
            remedy = f"Say that it is (--relabel={shlex.quote(same.value)}), {or_keep}"
            doubts.append(Doubt(cause, remedy, field="expected", offers=(same, keep)))
    return doubts[:_MOST_DOUBTS]


def is_mark(label: str) -> bool:
    """Whether programs write it where there is no label."""
    return folded(label) in _MARKS


def _letters(label: str) -> str:
    return _PUNCTUATION.sub("", folded(label))


def label_list(value: Any, field: str) -> list[str] | None:
    """The labels of a list, also of one that is written into a cell. None for any other value."""
    if isinstance(value, str) and value.startswith("["):
        value = nested_in(value)
    if not isinstance(value, list):
        return None
    if any(isinstance(label, dict | list) for label in value):
        remedy = "Give the path that leads to the label itself."
        raise InputError(Problem("This list holds more than labels.", remedy, field=field))
    labels = (as_text(label).strip() for label in value if label is not None)
    return sorted({folded(label): label for label in labels if label}.values())


class LabelQuestions:
    """Where a case may have several labels, each label is a yes/no question."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._names: dict[str, str] = {}
        for label in labels:
            self._names[folded(label)] = min(label, self._names.get(folded(label), label))
            if len(self._names) > MAX_QUESTIONS:
                cause = f"Each label in the lists is a question, and there are more than {MAX_QUESTIONS}."
                raise InputError(Problem(cause, "Merge labels, or leave out rare ones.", field="expected"))
        self._names = dict(sorted(self._names.items()))

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    def answers(self, labels: Iterable[str]) -> dict[str, str]:
        present = set(map(folded, labels))
        return {name: YES if key in present else NO for key, name in self._names.items()}
