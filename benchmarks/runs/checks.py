"""Whatever would spoil a run, found before any call is paid for."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import msgspec

from benchmarks.datasets.mapping import LABEL_NAMES
from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.splitting import usual_spelling
from benchmarks.runs.options import RunOptions
from benchmarks.runs.training.eligibility import check_can_learn
from judgments.backends.resolve import key_for
from judgments.core.areas import AREAS
from judgments.core.areas.base import Area
from judgments.core.backends.base import TRAINED, BackendSpec
from judgments.core.backends.connect import check_can_answer
from judgments.core.cases import Case, as_text, folded
from judgments.core.decisions import Request
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.questions import Choice
from judgments.core.workflows import task_gold

SAME_NAME_LIKENESS = 0.75
KEEP_GOLD_OUT = "Take it out of the input, or list the fields to send under `input` in the definition."


def check_side_by_side(specs: Sequence[BackendSpec], areas: Sequence[Area]) -> None:
    """One report reads all of a run's backends, by their names and under one rule."""
    if not specs:
        raise InputError("Choose at least one backend.")
    for name, count in Counter(spec.name for spec in specs).items():
        if count > 1:
            raise InputError(f"Two backends are called “{name}”. Name each one: NAME=SPEC.")
    first, *others = [(area.name, area.kinds, area.definition.fallback) for area in areas]
    if any(other != first for other in others):
        cause = (
            "Versions can stand side by side only if they differ in what is asked: wording, options, prompt or "
            "input fields. These differ in their questions' names or types, thresholds, hand-offs or fallback."
        )
        raise InputError(Problem(cause, "Run them apart, and compare the two runs.", field="definition"))


def checked_set_up(
    dataset: DatasetVersion,
    area: Area,
    specs: Sequence[BackendSpec],
    options: RunOptions,
    checked_backends: Container[str] = (),
) -> RunOptions:
    """All that can be checked without reading a case. Returns the options as they are stored."""
    for spec in specs:
        if spec.can_be_asked:
            check_can_answer(spec, area)
            if spec.name not in checked_backends:
                key_for(spec)
    if any(spec.protocol == TRAINED for spec in specs):
        check_can_learn(dataset)
        if options.option_names:
            raise InputError("The trained backend knows the options by their names, so they cannot be renamed.")
    _check_questions(dataset, area)
    split = _known_split(dataset, options.split)
    options.thresholds.require_use(has_band=area.has_band)
    if (options.option_orders or options.option_names) and not _has_choice(area):
        raise InputError(
            "Only the options of a choice can be shuffled or renamed, and this definition has none."
        )
    is_prompted = area.definition.prompt and any(spec.protocol == "chat" for spec in specs)
    if (options.option_orders or options.option_names) and is_prompted:
        raise InputError(
            "Your own prompt is sent as it is written, so its options cannot be shuffled or renamed."
        )
    is_timed = not any(spec.is_recorded for spec in specs) or any(spec.can_be_asked for spec in specs)
    budget_ms = options.budget_ms or (area.budget_ms if is_timed else None)
    return msgspec.structs.replace(options, split=split, budget_ms=budget_ms)


class CaseChecker:
    """Tries each case as the run will use it. A fault that many cases share is reported once."""

    def __init__(self, dataset: DatasetVersion, area: Area, specs: Sequence[BackendSpec]) -> None:
        self.problems = Problems()
        self._dataset, self._area = dataset, area
        self._is_blank = AREAS[dataset.area].is_blank
        self._gold_columns = _gold_columns(dataset)
        self._gold_names = dict.fromkeys(LABEL_NAMES, "expected") | {
            column.casefold(): field for field, column in self._gold_columns
        }
        # By its path, whether a field with such a name has repeated the gold in every case that has both.
        self._repeats_gold: dict[str, bool] = {}
        self._has_baseline = any(spec.is_baseline for spec in specs)
        self._has_workflow = any(spec.protocol == "workflow" for spec in specs)
        # Imported answers need a label and nothing else.
        self._needs_input = any(spec.can_be_asked for spec in specs) or all(spec.is_baseline for spec in specs)
        self._seen: set[Problem] = set()

    def first_round(self, case: Case) -> list[Request] | None:
        """The requests that the case starts with, or None if it has a fault."""
        if self._needs_input and self._is_blank(case.input):
            raise InputError(f"The case “{case.id}” of {self._dataset} has a label but no input to send.")
        try:
            requests = list(self._area.next_requests(case.input, {}).values()) if self._needs_input else []
            _check_no_gold(requests, case, self._gold_columns)
            self._note_gold_names(requests, case)
            self._area.items(case, {})
            if self._has_baseline:
                self._area.baseline(case)
            if self._has_workflow:
                task_gold(case)
        except InputError as error:
            new = [problem for problem in error.problems if problem not in self._seen]
            self._seen.update(new)
            self.problems.add(*(_in_case(problem, case) for problem in new))
            return None
        return requests

    def raise_if_any(self) -> None:
        """Once every case has been tried."""
        for path in (path for path, is_gold in self._repeats_gold.items() if is_gold):
            cause = f"{path} repeats the label or reason of every case, so a backend would see it."
            self.problems.add(Problem(cause, KEEP_GOLD_OUT, field="input"))
        self.problems.raise_if_any()

    def _note_gold_names(self, requests: list[Request], case: Case) -> None:
        """An earlier ticket's label may agree by chance, so no single case settles it."""
        repeats: dict[str, bool] = {}
        for path, name, value in _fields([request.state for request in requests], "input"):
            field = self._gold_names.get(name.casefold())
            if field and value is not None and (gold := getattr(case, field)) is not None:
                repeats[path] = repeats.get(path, False) or _repeats(value, gold)
        for path, is_gold in repeats.items():
            self._repeats_gold[path] = self._repeats_gold.get(path, True) and is_gold


def _check_questions(dataset: DatasetVersion, area: Area) -> None:
    """Labels under a misspelt question would leave that question unlabelled, and out of every figure."""
    if area.name != CUSTOM:
        return
    labelled, asked = dataset.summary.labels_by_question.keys(), area.definition.questions.keys()
    for question in asked - labelled:
        if close := get_close_matches(question, labelled - asked, n=1, cutoff=SAME_NAME_LIKENESS):
            cause = f"The cases have labels for “{close[0]}” and none for the question “{question}”."
            raise InputError(Problem(cause, "Use one spelling for both.", field="expected"))


def _known_split(dataset: DatasetVersion, wanted: str) -> str:
    if (split := usual_spelling(wanted)) and split not in dataset.splits:
        splits = ", ".join(dataset.splits) or "none"
        raise InputError(f"{dataset} has no case in the split “{wanted}”. Its splits: {splits}.")
    return split


def _gold_columns(dataset: DatasetVersion) -> list[tuple[str, str]]:
    mapping = dataset.summary.mapping
    return [(field, column) for field in ("expected", "reason") for column in {field, *mapping.get(field, ())}]


def _check_no_gold(requests: list[Request], case: Case, gold_columns: list[tuple[str, str]]) -> None:
    """An input that was made by copying the whole row still holds its label."""
    for state in (request.state for request in requests if isinstance(request.state, dict)):
        for field, column in gold_columns:
            if column in state and _repeats(state[column], getattr(case, field), column):
                cause = f"The input repeats the case's “{column}”, so a backend would see it."
                raise InputError(Problem(cause, KEEP_GOLD_OUT, field="input"))


def _fields(value: Any, path: str) -> Iterator[tuple[str, str, Any]]:
    """The path, name and value of every field, however deep."""
    if isinstance(value, list):
        for part in value:
            yield from _fields(part, path)
    elif isinstance(value, dict):
        for name, part in value.items():
            yield f"{path}.{name}", str(name), part
            yield from _fields(part, f"{path}.{name}")


def _repeats(value: Any, gold: Any, column: str | None = None) -> bool:
    """Of a map of labels, the one for the column counts too, or without a column any."""
    labels = [label for name, label in gold.items() if column in (None, name)] if isinstance(gold, dict) else []
    return any(part is not None and folded(as_text(part)) == folded(as_text(value)) for part in [gold, *labels])


def _has_choice(area: Area) -> bool:
    return any(isinstance(question, Choice) for question in area.definition.questions.values())


def _in_case(problem: Problem, case: Case) -> Problem:
    return replace(problem, cause=f"{problem.cause.removesuffix('.')} (first in case “{case.id}”).")
