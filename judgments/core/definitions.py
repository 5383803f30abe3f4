"""What is asked about each case."""

import sys
from typing import Any, Literal

import msgspec

from judgments.core.prompts import Message
from judgments.core.questions import Question
from judgments.core.thresholds import Fallback

CUSTOM = "custom"
# The option by which a backend says that no other applies.
NONE = "none"


class Definition(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    # For a built-in area these are the wordings that it builds its requests from.
    questions: dict[str, Question] = {}
    area: str = CUSTOM
    # The fields of an input object that are sent; None sends the whole input.
    input: list[str] | None = None
    # The answer that lets the action through, for all yes/no questions or by question.
    allow_when: Literal["yes", "no"] | dict[str, Literal["yes", "no"]] = "yes"
    fallback: Fallback = "deny"
    # The area's own thresholds, limits and catalogues.
    settings: dict[str, Any] = {}
    # The options that mean "send to a person"; None stands for the option "none".
    hand_off: list[str] | None = None
    # What a chat backend is sent in place of the built-in prompt.
    prompt: list[Message] | None = None
    # The field of the JSON reply to that prompt that holds the answer; a map for several questions.
    answer_field: str | dict[str, str] | None = None

    @property
    def answer_fields(self) -> dict[str, str]:
        """By question; empty where the whole reply is the answer. Of several, each defaults to its name."""
        if isinstance(self.answer_field, str):
            return dict.fromkeys(self.questions, self.answer_field)
        defaults = {name: name for name in self.questions} if len(self.questions) > 1 else {}
        return defaults | (self.answer_field or {})

    @property
    def hand_off_options(self) -> tuple[str, ...]:
        return (NONE,) if self.hand_off is None else tuple(self.hand_off)

    def __post_init__(self) -> None:
        # msgspec leaves a default out only if it is the same object. Equal definitions must hash alike.
        for field in ("area", "allow_when", "fallback"):
            if isinstance(value := getattr(self, field), str):
                setattr(self, field, sys.intern(str(value)))
