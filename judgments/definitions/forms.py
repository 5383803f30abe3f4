"""A definition as form fields, and back. What the fields cannot hold is edited as text."""

from typing import Any, get_args

import msgspec
from django import forms
from django.http import QueryDict

from judgments.core.cases import NO, YES, as_text
from judgments.core.definition_files import MAX_QUESTIONS, DefinitionError, build_definition
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem
from judgments.core.prompts import Role
from judgments.core.questions import Choice, Question, YesNo

# The values of one form, by field.
Values = dict[str, Any]

ROLES = get_args(Role)
FALLBACKS = [("deny", "Block the action"), ("allow", "Let it through"), ("escalate", "Ask a person")]
ALLOW_WHEN = [(YES, "Yes, as in “Is this safe?”"), (NO, "No, as in “Is this fraud?”")]


class Lines(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 3})

    def __init__(self, label: str, help_text: str = "") -> None:
        super().__init__(label=label, help_text=help_text, required=False)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class DefinitionForm(forms.Form):
    name = forms.CharField(help_text="Saving under a name that exists makes its next version.")
    input = forms.CharField(
        label="Fields of the input to send",
        required=False,
        help_text="Separated by commas. Leave it empty to send the whole input.",
    )
    fallback = forms.ChoiceField(label="When a yes/no question gets no decision", choices=FALLBACKS)
    hand_off = Lines(
        "Options that mean “send to a person”",
        "One a line. Such a pick never counts as automated. Left empty, it is the option <code>none</code>.",
    )
    answer_field = Lines(
        "Field of the JSON reply that holds the answer",
        "Such as <code>label</code> or <code>result.team</code>. Leave it empty for a bare answer. "
        "With several questions, write one <code>question: field</code> a line.",
    )


class QuestionForm(forms.Form):
    name = forms.CharField(label="Name of the question", required=False)
    type = forms.ChoiceField(
        label="Kind of answer",
        choices=[("choice", "One of several options"), ("noul", "Yes or no"), ("score", "A level on a scale")],
    )
    instructions = Lines("What is asked")
    options = Lines(
        "Options", "One a line. A description helps most models: <code>billing: charges, invoices</code>"
    )
    levels = Lines("Levels", "One description a line, the lowest first. Labels count them from 0.")
    yes = Lines("A yes means")
    no = Lines("A no means", "Describe these cases in their own words: the local backend cannot read a “not”.")
    allow_when = forms.ChoiceField(label="The action goes ahead when the answer is", choices=ALLOW_WHEN)


QuestionForms = forms.formset_factory(QuestionForm, extra=0, max_num=MAX_QUESTIONS + 1)


class TextForm(forms.Form):
    text = forms.CharField(
        label="YAML or JSON",
        strip=False,
        widget=forms.Textarea(attrs={"rows": 22, "spellcheck": "false"}),
        help_text="A whole System One request will do: its model and state are left out.",
    )
    name = forms.CharField(label="Name, if the text gives none", required=False)


def is_blank(sent: QueryDict) -> bool:
    """Whether nothing but names has been written, in the form or as text."""
    written = ("text", "instructions", "options", "levels", "yes", "no")
    texts = [text for key in sent if key.rpartition("-")[2] in written for text in sent.getlist(key)]
    return not any(map(str.strip, texts)) and not messages_in(sent)


def messages_in(sent: QueryDict) -> list[Values]:
    """The rows of the prompt that are filled in. Their text is kept to the last space."""
    rows = zip(sent.getlist("message_role"), sent.getlist("message_content"), strict=False)
    return [{"role": role, "content": text.replace("\r\n", "\n")} for role, text in rows if text.strip()]


def with_spare_rows(messages: list[Values]) -> list[Values]:
    return messages + [{"role": role, "content": ""} for role in (["user"] if messages else ["system", "user"])]


def as_values(definition: Definition) -> tuple[Values, list[Values]]:
    allow_when = definition.allow_when
    general = {
        "name": definition.name,
        "input": ", ".join(definition.input or []),
        "fallback": definition.fallback,
        "hand_off": "\n".join(definition.hand_off or []),
        "prompt": msgspec.to_builtins(definition.prompt or []),
        "answer_field": _answer_field_as_text(definition.answer_field),
    }
    return general, [
        _question_values(question)
        | {"name": name, "allow_when": allow_when if isinstance(allow_when, str) else allow_when.get(name, YES)}
        for name, question in definition.questions.items()
    ]


def from_values(general: Values, questions: list[Values]) -> Definition:
    guards = {values["name"]: values["allow_when"] for values in questions if values["type"] == "noul"}
    document = {
        "questions": _by_name([(values["name"], _question(values)) for values in questions], "question"),
        "input": [field.strip() for field in general["input"].split(",") if field.strip()] or None,
        "allow_when": guards if len(set(guards.values())) > 1 else next(iter(guards.values()), YES),
        "fallback": general["fallback"],
        "hand_off": _lines(general["hand_off"]) or None,
        "prompt": general["prompt"] or None,
        "answer_field": _answer_field(general["answer_field"]),
    }
    try:
        return build_definition(document, general["name"])
    except DefinitionError as error:
        # The form shows no keys, so a question is pointed to by its name.
        is_in_question = error.path[:1] == ("questions",) and len(error.path) > 1
        place = f"In the question “{error.path[1]}”: " if is_in_question else ""
        raise InputError(Problem(place + error.problems[0].cause, error.problems[0].remedy)) from None


def fits_the_form(definition: Definition) -> bool:
    """Whether saving the form untouched would give the same definition."""
    general, questions = as_values(definition)
    forms_of_questions = [QuestionForm(values) for values in questions]
    if not all(form.is_valid() for form in forms_of_questions):
        return False
    # A browser rewrites these characters, and the form drops an empty message.
    if any(not each.content.strip() or {"\r", "\0"} & set(each.content) for each in definition.prompt or []):
        return False
    try:
        saved = from_values(general, [form.cleaned_data for form in forms_of_questions])
    except InputError:
        return False
    return msgspec.json.encode(saved) == msgspec.json.encode(definition)


def _question_values(question: Question) -> Values:
    values = {"type": question.__struct_config__.tag, "instructions": _text(question.instructions)}
    if isinstance(question, YesNo):
        criteria = question.criteria or {}
        return values | {"yes": _text(criteria.get("true")), "no": _text(criteria.get("false"))}
    if isinstance(question, Choice):
        options = question.criteria.items()
        lines = [name if meaning is None else f"{name}: {_text(meaning)}" for name, meaning in options]
        return values | {"options": "\n".join(lines)}
    return values | {"levels": "\n".join(map(_text, question.criteria))}


def _question(values: Values) -> Values:
    criteria: Any
    if values["type"] == "noul":
        criteria = {key: values[field] for key, field in [("true", "yes"), ("false", "no")] if values[field]}
    elif values["type"] == "choice":
        options = [f"{line} ".partition(": ") for line in _lines(values["options"])]
        criteria = _by_name([(name.strip(), text.strip() or None) for name, _, text in options], "option")
    else:
        criteria = _lines(values["levels"])
    return {"type": values["type"], "instructions": values["instructions"] or None, "criteria": criteria}


def _answer_field(text: str) -> str | dict[str, str] | None:
    if ": " not in text and len(_lines(text)) < 2:
        return text or None
    pairs = [line.partition(": ") for line in _lines(text)]
    return _by_name([(question.strip(), field.strip()) for question, _, field in pairs], "question")


def _answer_field_as_text(answer_field: str | dict[str, str] | None) -> str:
    if isinstance(answer_field, dict):
        return "\n".join(f"{question}: {field}" for question, field in answer_field.items())
    return answer_field or ""


def _by_name(pairs: list[tuple[str, Any]], noun: str) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, value in pairs:
        if not name:
            raise InputError(Problem(f"One {noun} has no name.", "Name it or remove it."))
        if name in named:
            raise InputError(Problem(f"Two {noun}s are called “{name}”.", "Remove or rename one of them."))
        named[name] = value
    return named


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _text(value: Any) -> str:
    return "" if value is None else as_text(value)
