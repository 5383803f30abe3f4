"""What the screen shows of one item. It has no place for a model's answer, so none can slip in."""

from typing import Any

import msgspec

from judgments.core.areas.base import Section
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.cases import NO, YES, as_text
from judgments.core.definitions import Definition
from judgments.core.questions import Choice, Question, Score
from judgments.core.rule import ALLOW, DENY

CANNOT_TELL = "cannot tell"


class Option(msgspec.Struct):
    label: str
    description: str = ""


class Item(msgspec.Struct):
    # Whatever lets its source find it again.
    id: str
    question: str
    options: list[Option]
    sections: list[Section]
    # A line under the question, such as "Question 2 of 3".
    remark: str = ""
    # True if a label that is none of the options may be typed.
    takes_other: bool = False
    # What follows from "cannot tell". Empty where that is not offered.
    cannot_tell: str = ""


def wording_of(question: Question) -> str:
    return _described(question.instructions) or "What is the right answer?"


def options_of(question: Question, yes: str = YES, no: str = NO) -> list[Option]:
    if isinstance(question, Choice):
        return [Option(label, _described(text)) for label, text in question.criteria.items()]
    if isinstance(question, Score):
        return [Option(str(level), _described(text)) for level, text in enumerate(question.criteria)]
    criteria = question.criteria or {}
    return [Option(yes, _described(criteria.get("true"))), Option(no, _described(criteria.get("false")))]


def call_options(definition: Definition | None = None) -> list[Option]:
    """Allow and deny, as a tool guard's definition describes them."""
    return options_of((definition or ToolGuard.default_definition()).questions["allow"], ALLOW, DENY)


def call_wording(call: str) -> str:
    return f"May the call {call} run without a person checking it first?"


def _described(text: Any) -> str:
    return "" if text is None else as_text(text)
