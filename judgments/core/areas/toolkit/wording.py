"""A built-in area's questions, as a definition words them."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

import msgspec

from judgments.core.areas.base import Area
from judgments.core.areas.toolkit.gates import undecided
from judgments.core.areas.toolkit.rows import Labels, case_of
from judgments.core.cases import Case, as_text
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem, Problems, shaped
from judgments.core.items import Item
from judgments.core.questions import Choice, Question, Score
from judgments.core.thresholds import Probability, Thresholds

Settings = TypeVar("Settings", bound=msgspec.Struct)


class Wording:
    """Any words may differ from the original's. Names, types, options and placeholders may not."""

    def __init__(self, definition: Definition, original: Definition) -> None:
        self.questions = definition.questions
        problems = Problems()
        if definition.input is not None:
            cause = f"The {original.area} area chooses for itself which fields are sent."
            problems.add(Problem(cause, "Remove the list.", field="input"))
        for name in {**original.questions, **self.questions}:
            if fault := _fault(self.questions.get(name), original.questions.get(name)):
                remedy = f"Start from a copy of the {original.area} definition and change only its words."
                problems.add(Problem(fault, remedy, field=f"questions.{name}"))
        problems.raise_if_any()

    def __getitem__(self, name: str) -> Question:
        return self.questions[name]

    def pick(self, *names: str) -> dict[str, Question]:
        return {name: self.questions[name] for name in names}

    def about(self, name: str, subject: str, placeholder: str = "{key}") -> Question:
        """The question with `subject` in place of the placeholder in its instructions."""
        question = self.questions[name]
        instructions = as_text(question.instructions).replace(placeholder, subject)
        return msgspec.structs.replace(question, instructions=instructions)

    def among(self, name: str, described: Mapping[str, str]) -> Choice:
        """The choice with these options in place of the option `{each}`."""
        choice = self.choice(name)
        criteria: dict[str, Any] = {}
        for option, text in choice.criteria.items():
            if option == "{each}":
                template = as_text(text)
                criteria |= {each: template.replace("{each}", words) for each, words in described.items()}
            else:
                criteria[option] = text
        return Choice(instructions=choice.instructions, criteria=criteria)

    def without(self, name: str, *options: str) -> Choice:
        choice = self.choice(name)
        criteria = {option: text for option, text in choice.criteria.items() if option not in options}
        return Choice(instructions=choice.instructions, criteria=criteria)

    def choice(self, name: str) -> Choice:
        question = self.questions[name]
        assert isinstance(question, Choice)
        return question


def _fault(question: Question | None, original: Question | None) -> str | None:
    if original is None:
        return "The area never asks this question."
    if question is None:
        return "This question is missing."
    if type(question) is not type(original):
        return f"Its type must be {original.__struct_config__.tag}."
    if isinstance(original, Choice | Score) and isinstance(question, Choice | Score):
        if set(question.options) != set(original.options):
            return f"Its options or levels must be {', '.join(original.options)}."
        if isinstance(question, Choice) and "{each}" not in as_text(question.criteria.get("{each}", "{each}")):
            return "The description of its option {each} must mention {each}."
    for placeholder in ("{key}", "{call}"):
        if placeholder in as_text(original.instructions) and placeholder not in as_text(question.instructions):
            return f"Its instructions must mention {placeholder}."
    return None


def _band(written: Any, name: str) -> Thresholds:
    low, high = shaped(written, tuple[Probability, Probability], field := f"settings.{name}")
    if low > high:
        raise InputError(Problem("A band is two probabilities, the lower first.", field=field))
    return Thresholds(low, high)


class WordedArea(Area, Generic[Settings]):
    """An area that builds its requests from a definition's wording and settings."""

    settings_shape: type[Settings]
    # For an area whose rows hold input and gold side by side. Any other overrides `read_case`.
    gold_shape: type[Labels]

    def __init__(self, definition: Definition) -> None:
        super().__init__(definition)
        self.wording = Wording(definition, self.default_definition())
        bands = {
            field.name for field in msgspec.structs.fields(self.settings_shape) if field.type is Thresholds
        }
        given = {
            name: _band(each, name) if name in bands else each for name, each in definition.settings.items()
        }
        self.settings = shaped(given, self.settings_shape, "settings")

    @classmethod
    def read_case(cls, row: Mapping[str, Any]) -> Case:
        assert cls.input_shape
        return case_of(row, shaped(row, cls.input_shape, ""), cls.gold_shape.in_row(row))

    def baseline(self, case: Case) -> list[Item]:
        """Unless an area says otherwise, today's workflow judges nothing."""
        return undecided(self.items(case, {}))
