"""Which answer a label names, as people, models and functions spell it."""

from typing import Any

from judgments.core.cases import NO, YES, as_boolean, as_text, folded
from judgments.core.questions import Choice, Question, Score, answers_to


def option_named(question: Question, label: Any, spellings: dict[str, str] | None = None) -> str | None:
    """None if it names no answer. A caller with many labels passes `options_by_spelling` along."""
    text = as_text(label)
    if spellings is None:
        if text in answers_to(question):
            return text
        spellings = options_by_spelling(question)
    return spellings.get(text) or spellings.get(folded(text)) or _as_one_of_two(label, question)


def options_by_spelling(question: Question) -> dict[str, str]:
    """Each option under its own name, and under a loose spelling that no other option shares."""
    if isinstance(question, Choice):
        spellings = [(folded(option), option) for option in question.options]
        # A spreadsheet writes the label 2 as 2.0.
        spellings += [(f"{option}.0", option) for option in question.options if option.isdecimal()]
    elif isinstance(question, Score):
        spellings = [(f"{level}.0", level) for level in question.options]
        spellings += [(folded(as_text(text)), str(i)) for i, text in enumerate(question.criteria)]
    else:
        return {YES: YES, NO: NO}
    first, last = dict(reversed(spellings)), dict(spellings)
    loose = {spelling: option for spelling, option in last.items() if first[spelling] == option}
    return loose | {option: option for option in question.options}


def _as_one_of_two(label: Any, question: Question) -> str | None:
    """Where the two answers mean yes and no, any spelling of yes or no names one."""
    options = answers_to(question)
    by_meaning = {as_boolean(option): option for option in options}
    return by_meaning.get(as_boolean(label)) if len(options) == 2 and None not in by_meaning else None
