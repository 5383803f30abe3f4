"""The label of a case, or today's decision on it, from the value that a file gives."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from benchmarks.datasets.gold import ALTERNATIVES, Corrections, LabelQuestions, label_list
from benchmarks.datasets.samples import SAMPLE_ROWS, Sample
from benchmarks.datasets.summary import MAX_COUNTED
from judgments.core.cases import as_text
from judgments.core.errors import InputError, Problem

_LATE_LIST = "This is a list of labels, and the first thousand rows have no lists."
_LIST_IN_MAP = "One of several questions has a list of labels."


class CaseLabels:
    """A list of one label is that label, unless the file has lists of other lengths too."""

    def __init__(self, sample: Sample, all_values: Iterable[Any]) -> None:
        """`all_values` is the column of labels, which is read to its end only if it starts with lists."""
        self._is_table = sample.file.is_table
        self._lists_alternatives = bool(sample.preset and sample.preset.lists_alternatives)
        self._corrected = Corrections(sample.file.options)
        self._questions = None if self._lists_alternatives else self._questions_in(all_values)

    def read(self, value: Any, field: str) -> Any:
        if value is None:
            return None
        if self._is_table and isinstance(value, str) and value.startswith("{"):
            # A cell can hold a map from question to label only as JSON.
            with suppress(msgspec.DecodeError, RecursionError):
                value = msgspec.json.decode(value, type=dict[str, str | bool | int | float | None])
        if isinstance(value, dict):
            labels = {question: self._one(label, field, _LIST_IN_MAP) for question, label in value.items()}
            return labels if any(label is not None for label in labels.values()) else None
        if self._questions is None:
            return self._one(value, field, _LATE_LIST)
        several = self._several(value, field)
        return None if several is None else self._questions.answers(several)

    def _one(self, value: Any, field: str, cause: str) -> Any:
        if (labels := self._listed(value, field)) is not None:
            if self._lists_alternatives and len(labels) > 1:
                raise InputError(ALTERNATIVES)
            if len(labels) > 1 or not (labels or self._lists_alternatives):
                raise InputError(Problem(cause, "Give lists in one column, and in all its rows.", field=field))
            value = labels[0] if labels else None
        label = value.strip() or None if isinstance(value, str) else value
        return self._corrected(label) if field == "expected" else label

    def _several(self, value: Any, field: str) -> list[str] | None:
        """None if the case is unlabelled, which an empty list is not."""
        if (labels := self._listed(value, field)) is None:
            labels = [as_text(value).strip()]
        corrected = [label for label in map(self._corrected, labels) if label]
        return None if labels and not corrected else corrected

    def _listed(self, value: Any, field: str) -> list[str] | None:
        return label_list(value, field) if self._is_table or isinstance(value, list) else None

    def _questions_in(self, all_values: Iterable[Any]) -> LabelQuestions | None:
        labels: set[str] = set()
        has_lists = has_other_lengths = False
        for count, value in enumerate(all_values):
            if count > SAMPLE_ROWS and not has_lists:
                break
            if value is None:
                continue
            with suppress(InputError):
                listed = self._listed(value, "expected")
                has_lists |= listed is not None
                has_other_lengths |= listed is not None and len(listed) != 1
                if len(labels) < MAX_COUNTED:
                    labels.update(self._several(value, "expected") or ())
        return LabelQuestions(labels) if has_other_lengths else None
