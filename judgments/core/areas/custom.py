"""A user's own definition: one request a case, one item a question."""

from functools import cached_property
from typing import Any

from judgments.core.areas.base import Area
from judgments.core.cases import Case, as_text
from judgments.core.decisions import Replies, Request
from judgments.core.definitions import CUSTOM, Definition
from judgments.core.errors import InputError, Problem, require
from judgments.core.items import Item, ItemStatus, Kind
from judgments.core.prompts import Prompt, filled_in, placeholders
from judgments.core.questions import Question, YesNo
from judgments.core.spellings import option_named, options_by_spelling
from judgments.core.thresholds import Thresholds

REQUEST = "questions"


class Custom(Area):
    name = CUSTOM
    title = "Your own questions"
    budget_ms = 30_000
    needs_score = True

    def __init__(self, definition: Definition) -> None:
        super().__init__(definition)
        require(definition.questions, "questions", "A definition needs at least one question.")
        self._options = {name: options_by_spelling(asked) for name, asked in definition.questions.items()}

    @cached_property
    def kinds(self) -> list[Kind]:
        return [self._kind(name, question) for name, question in self.definition.questions.items()]

    @property
    def headline(self) -> list[Kind]:
        return self.kinds

    def next_requests(self, input: Any, replies: Replies) -> dict[str, Request]:
        if replies:
            return {}
        state, definition = self._state(input), self.definition
        request = Request(state, definition.questions)
        if definition.prompt:
            request.prompt = Prompt(filled_in(definition.prompt, state), definition.answer_fields)
        return {REQUEST: request}

    def items(self, case: Case, replies: Replies) -> list[Item]:
        gold = self._labels(case.expected, "expected")
        if not replies:
            return [Item(kind.name, kind.name, gold.get(kind.name), ItemStatus.SKIPPED) for kind in self.kinds]
        reply = replies.get(REQUEST)
        return [Item.of_reply(kind, kind.name, gold.get(kind.name), reply, kind.name) for kind in self.kinds]

    def baseline(self, case: Case) -> list[Item]:
        gold = self._labels(case.expected, "expected")
        decided = self._labels(case.baseline, "baseline", must_match=False)
        items = []
        for kind in self.kinds:
            answer = decided.get(kind.name, kind.allow)
            status = ItemStatus.SKIPPED if answer is None else ItemStatus.ANSWERED
            items.append(Item(kind.name, kind.name, gold.get(kind.name), status, answer))
        return items

    def _kind(self, name: str, question: Question) -> Kind:
        if not isinstance(question, YesNo):
            return Kind(name, name, Thresholds(minimum=0), hand_off=self.definition.hand_off_options)
        allow_when = self.definition.allow_when
        allow = allow_when.get(name, "yes") if isinstance(allow_when, dict) else allow_when
        cut = Thresholds(low=0.5, high=0.5)
        return Kind(name, name, cut, is_yes_no=True, allow=allow, fallback=self.definition.fallback)

    def fingerprint(self, input: Any) -> int:
        if self._fields_in_prompt and isinstance(input, dict):
            input = {field: value for field, value in input.items() if field in self._fields_in_prompt}
        return super().fingerprint(input)

    @cached_property
    def _fields_in_prompt(self) -> set[str]:
        """Empty unless a prompt shows a text model only some fields of the input."""
        found = placeholders(self.definition.prompt or [])
        return set() if ["input"] in found else {names[1] for names in found}

    def _state(self, input: Any) -> Any:
        state, fields = self.judged(input), self.definition.input
        if state is None and fields is not None:
            cause = f"The definition sends {', '.join(fields)}, and this input has none of them."
            raise InputError(Problem(cause, "Correct the definition's list of input fields.", field="input"))
        return state

    @cached_property
    def _lone_labels(self) -> dict[str, dict[str, str]]:
        """The usual labels, worked out once: where there is one question, the spellings of its options."""
        if len(self._options) > 1:
            return {}
        [(name, spellings)] = self._options.items()
        return {spelling: {name: option} for spelling, option in spellings.items() if option}

    def _labels(self, value: Any, field: str, *, must_match: bool = True) -> dict[str, str]:
        """A label, or a map from question to label, in the spelling of the questions' options."""
        if value is None:
            return {}
        if isinstance(value, str) and value in self._lone_labels:
            return self._lone_labels[value]
        if not isinstance(value, dict):
            if len(self._options) > 1:
                remedy = f"Give a map from question to label; the questions are {', '.join(self._options)}."
                raise InputError(Problem("One label cannot answer several questions.", remedy, field=field))
            value = dict.fromkeys(self._options, value)
        if value and value.keys().isdisjoint(self._options):
            cause = f"No question is called {', '.join(value)}."
            raise InputError(Problem(cause, f"The questions are {', '.join(self._options)}.", field=field))
        return {
            name: self._option(name, label, field, must_match)
            for name, label in value.items()
            if label is not None and name in self._options
        }

    def _option(self, name: str, label: Any, field: str, must_match: bool) -> str:
        question, text = self.definition.questions[name], as_text(label)
        if option := option_named(question, label, self._options[name]):
            return option
        is_yes_no = isinstance(question, YesNo)
        if not must_match and not is_yes_no:
            # Today's workflow may give an answer that is no option; it is simply wrong.
            return text
        cause = f"The label “{text}” matches no option of the question “{name}”."
        remedy = "Write yes or no." if is_yes_no else "Add it as an option, or correct the label."
        raise InputError(Problem(cause, remedy, field=field))
