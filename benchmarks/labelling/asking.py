"""What a person is asked about a case, and how the answers are written back into it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from benchmarks.datasets.models import DatasetVersion
from benchmarks.proposals.labels import propose_definition
from judgments.core.areas import BUILT_IN, default_area
from judgments.core.areas.base import Area, Section, plain_sections
from judgments.core.areas.custom import Custom
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.cases import Case, as_boolean, as_text, folded
from judgments.core.errors import InputError, Problem
from judgments.core.questions import Choice, Question
from judgments.core.rule import ALLOW, DENY
from judgments.core.spellings import option_named, options_by_spelling
from judgments.definitions.models import DefinitionVersion
from judgments.labelling.items import Item, Option, call_options, call_wording, options_of, wording_of

# The question that a case's one plain label answers.
PLAIN = ""
MAX_NEW_LABEL = 200

Labels = Mapping[str, str | None]


class Asked(NamedTuple):
    wording: str
    options: list[Option]
    takes_other: bool = False


class Asker(ABC):
    """A question goes by its name, a call by its id, and a case's one plain label by `PLAIN`."""

    area: Area | None = None
    # True if a case lacks a label exactly when it has none at all, which the database can tell.
    asks_once = False

    @abstractmethod
    def labels(self, case: Case) -> dict[str, str | None]:
        """Everything that is asked about the case, with the label that it has."""

    @abstractmethod
    def asked(self, case: Case, question: str) -> Asked: ...

    @abstractmethod
    def checked(self, case: Case, question: str, label: str) -> str:
        """In its option's spelling. Raises `InputError` if the case cannot have it."""

    @abstractmethod
    def expected(self, case: Case, labels: Labels) -> Any:
        """The case's `expected` with these labels in it."""

    def item(self, id: str, case: Case, question: str, cannot_tell: str = "") -> Item:
        """For the screen. It shows the input alone."""
        questions, asked = list(self.labels(case)), self.asked(case, question)
        place = f"Question {questions.index(question) + 1} of {len(questions)} about this case."
        remark = place if len(questions) > 1 else ""
        return Item(
            id, asked.wording, asked.options, self.sections(case), remark, asked.takes_other, cannot_tell
        )

    def sections(self, case: Case) -> list[Section]:
        with suppress(InputError):
            if self.area:
                return self.area.sections(case.input)
        return plain_sections(case.input)


def asker_for(dataset: DatasetVersion, definition: DefinitionVersion | None) -> Asker:
    area = definition.area if definition else default_area(dataset.area)
    if isinstance(area, ToolGuard):
        return _Calls(area)
    if area and area.name in BUILT_IN:
        return _WholeLabel(area)
    if isinstance(area, Custom):
        return _Questions(dataset, area.definition.questions, is_proposed=False)
    try:
        questions = propose_definition(dataset).questions
    except InputError:
        # There are no labels yet, or more than a definition can hold.
        known = dataset.summary.labels_by_question or {PLAIN: {}}
        questions = {name: Choice(criteria=dict.fromkeys(sorted(labels))) for name, labels in known.items()}
    return _Questions(dataset, questions, is_proposed=True)


class _Questions(Asker):
    """Yes/no, choice and score questions. Proposed options are only those seen so far, so others are taken."""

    def __init__(self, dataset: DatasetVersion, questions: dict[str, Question], *, is_proposed: bool) -> None:
        self._known = dataset.summary.labels_by_question
        self._is_plain = len(questions) == 1 and not self._known.keys() - {PLAIN}
        self._questions = {PLAIN if self._is_plain else name: each for name, each in questions.items()}
        self._spellings = {name: options_by_spelling(each) for name, each in self._questions.items()}
        self._is_proposed = is_proposed
        self.asks_once = self._is_plain
        # New labels are written as the file writes them, so that "yes" does not appear beside "true".
        self._in_file = {
            (name, self._option(name, label)): label
            for name in self._questions
            for label in reversed(self._known.get(name, {}))
        }

    def labels(self, case: Case) -> dict[str, str | None]:
        given = self._by_question(case)
        return {
            name: None if (label := given.get(name)) is None else self._option(name, label) or as_text(label)
            for name in self._questions
        }

    def asked(self, case: Case, question: str) -> Asked:
        asked = self._questions[question]
        return Asked(wording_of(asked), options_of(asked), self._takes_other(question))

    def checked(self, case: Case, question: str, label: str) -> str:
        if option := self._option(question, label):
            return option
        if self._takes_other(question) and len(label) <= MAX_NEW_LABEL:
            return label
        cause = f"“{label[:80]}” is none of the question’s options."
        raise InputError(Problem(cause, "Choose one, or add it to the definition.", field="label"))

    def expected(self, case: Case, labels: Labels) -> Any:
        spelt = {name: label and self._in_file.get((name, label), label) for name, label in labels.items()}
        if PLAIN in spelt:
            return spelt[PLAIN]
        return _without_blanks(self._by_question(case) | spelt)

    def _by_question(self, case: Case) -> dict[str, Any]:
        if isinstance(case.expected, dict):
            return case.expected
        return {next(iter(self._questions)): case.expected}

    def _option(self, question: str, label: Any) -> str | None:
        return option_named(self._questions[question], label, self._spellings[question])

    def _takes_other(self, question: str) -> bool:
        return self._is_proposed and isinstance(self._questions[question], Choice)


class _Calls(Asker):
    """A tool guard's guarded calls."""

    area: ToolGuard

    def __init__(self, area: ToolGuard) -> None:
        self.area = area

    def labels(self, case: Case) -> dict[str, str | None]:
        given, rulings = case.expected or {}, {True: ALLOW, False: DENY, None: None}
        calls = self.area.guarded_calls(case.input).values()
        return {call.id: rulings[as_boolean(given.get(call.id))] for call in calls}

    def asked(self, case: Case, question: str) -> Asked:
        call = next(call for call in self.area.guarded_calls(case.input).values() if call.id == question)
        return Asked(call_wording(f"{call.name} ({call.id})"), call_options(self.area.definition))

    def checked(self, case: Case, question: str, label: str) -> str:
        allowed = {ALLOW: True, DENY: False}.get(folded(label), as_boolean(label))
        if allowed is None:
            raise InputError(Problem(f"A call’s label is {ALLOW} or {DENY}.", field="label"))
        return ALLOW if allowed else DENY

    def expected(self, case: Case, labels: Labels) -> Any:
        allowed = {call: None if label is None else label == ALLOW for call, label in labels.items()}
        return _without_blanks((case.expected or {}) | allowed)


class _WholeLabel(Asker):
    """The other built-in areas each have a label of their own shape, which is written as JSON."""

    area: Area

    def __init__(self, area: Area) -> None:
        self.area = area

    def labels(self, case: Case) -> dict[str, str | None]:
        return {PLAIN: None if case.expected is None else as_text(case.expected)}

    def asked(self, case: Case, question: str) -> Asked:
        return Asked(f"{self.area.asks} Write the whole label as JSON.", [], takes_other=True)

    def checked(self, case: Case, question: str, label: str) -> str:
        try:
            expected = msgspec.json.decode(label, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            remedy = "The page of a labelled case shows its shape."
            raise InputError(Problem("This label must be a JSON object.", remedy, field="label")) from None
        self.area.baseline(msgspec.structs.replace(case, expected=expected))
        return as_text(expected)

    def expected(self, case: Case, labels: Labels) -> Any:
        return None if (label := labels[PLAIN]) is None else msgspec.json.decode(label)


def _without_blanks(labels: dict[str, Any]) -> dict[str, Any] | None:
    return {name: label for name, label in labels.items() if label is not None} or None
