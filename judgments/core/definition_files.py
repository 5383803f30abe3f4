"""A definition as people write it, in YAML or JSON."""

import difflib
from collections.abc import Collection
from dataclasses import replace
from typing import Any, get_args

import msgspec
from ruamel.yaml.scalarstring import LiteralScalarString

from judgments.core.areas import AREAS, BUILT_IN, area_of
from judgments.core.cases import NO, YES, as_boolean, as_text
from judgments.core.definitions import CUSTOM, Definition
from judgments.core.errors import InputError, Problem
from judgments.core.files.documents import line_of, read_document, write_yaml
from judgments.core.prompts import Message, Role, placeholders
from judgments.core.questions import MAX_LEVELS, MAX_OPTIONS, Choice, Question, Score, YesNo
from judgments.core.sizes import MAX_NAME_CHARACTERS
from judgments.core.thresholds import Fallback

MAX_QUESTIONS = 100
MAX_PLACEHOLDERS = 100

# The rest of a System One request: a run takes the model from its backends and the state from its cases.
_IGNORED = ("model", "state")
_QUESTION_KEYS = ("type", "instructions", "criteria", "allow_when")
_YES_NO_TYPES = ("noul", "yes/no", "yes-no", "yes_no", "yesno", "boolean")

Path = tuple[str, ...]


class DefinitionError(InputError):
    """Knows the keys that lead to it, so that its line or its field in the form can be named."""

    def __init__(self, path: Path, cause: str, remedy: str) -> None:
        super().__init__(Problem(cause, remedy, field=".".join(path) or None))
        self.path = path


def parse_definition(text: str, name: str) -> Definition:
    """`name` serves where the text gives none. Raises `InputError` unless the definition can be run."""
    document = read_document(text)
    try:
        return build_definition(document, name)
    except DefinitionError as fault:
        raise InputError(replace(fault.problems[0], line=line_of(text, fault.path))) from None


def build_definition(document: Any, name: str) -> Definition:
    """The same from plain values."""
    if not isinstance(document, dict):
        remedy = "Write “questions:” and, under it, each question with its type, instructions and criteria."
        raise DefinitionError((), "This is not a definition.", remedy)
    _refuse_unknown_keys(document, [*Definition.__struct_fields__, *_IGNORED], ())
    given = {key: value for key, value in document.items() if value is not None}
    default = _default_of(given.get("area", CUSTOM))
    written = _written_questions(given.get("questions", {}), default)
    questions = {key: _question(value, ("questions", key)) for key, value in written.items()}
    definition = Definition(
        name=_name(given.get("name", name), ("name",)).strip(),
        questions=questions,
        area=default.area,
        input=_input_fields(given.get("input", default.input)),
        allow_when=_allow_when(given.get("allow_when", default.allow_when), written, questions),
        fallback=_fallback(given.get("fallback", default.fallback)),
        settings=default.settings | _map(given.get("settings", {}), ("settings",), "setting"),
        hand_off=_hand_off(given.get("hand_off"), questions),
        prompt=_prompt(given.get("prompt")),
        answer_field=_answer_field(given.get("answer_field"), questions),
    )
    _check_prompt(definition)
    if definition.area == CUSTOM and definition.settings:
        remedy = "Remove them: a threshold is chosen on the report, after the run."
        raise DefinitionError(("settings",), "Only a built-in area has settings.", remedy)
    if definition.area != CUSTOM and definition.allow_when != default.allow_when:
        cause = f"The {definition.area} area knows for itself which answer lets an action through."
        raise DefinitionError(("allow_when",), cause, "Remove allow_when.")
    if definition.area != CUSTOM and definition.hand_off is not None:
        cause = f"The {definition.area} area knows for itself which answers go to a person."
        raise DefinitionError(("hand_off",), cause, "Remove hand_off.")
    area_of(definition)
    return definition


def as_yaml(definition: Definition) -> str:
    """Text that `parse_definition` reads back as the same definition."""
    document = msgspec.to_builtins(definition)
    default = _default_of(definition.area)
    for field in ("allow_when", "fallback"):
        if getattr(definition, field) != getattr(default, field):
            document[field] = getattr(definition, field)
    for message in document.get("prompt", []):
        # As a block, a long message can be read, and its diff shows the line that changed.
        text = message["content"]
        if "\n" in text and text[0].strip() and text.replace("\n", "").isprintable() and text[-2:] != "\n\n":
            message["content"] = LiteralScalarString(text)
    return write_yaml(document)


def _default_of(area: Any) -> Definition:
    if not isinstance(area, str) or area not in AREAS:
        raise DefinitionError(
            ("area",), f"There is no area called “{area}”.", f"Choose one of {', '.join(AREAS)}."
        )
    return BUILT_IN[area].default_definition() if area in BUILT_IN else Definition(name="", area=area)


def _written_questions(value: Any, default: Definition) -> dict[str, dict[str, Any]]:
    """The area's own questions, overlaid with those given."""
    questions: dict[str, dict[str, Any]] = msgspec.to_builtins(default.questions)
    for name, question in _map(value, ("questions",), "question").items():
        path = ("questions", name)
        _name(name, path)
        if not isinstance(question, dict):
            raise DefinitionError(
                path, f"“{name}” is not a question.", "Give it a type, instructions and criteria."
            )
        _refuse_unknown_keys(question, _QUESTION_KEYS, path)
        usual = questions.get(name, {})
        questions[name] = usual | question
        if usual.get("type") == "noul" and question.get("criteria"):
            changed = _yes_no_criteria(question["criteria"], (*path, "criteria"))
            questions[name]["criteria"] = usual.get("criteria", {}) | changed
    if len(questions) > MAX_QUESTIONS:
        cause = f"There are {len(questions)} questions, and the limit is {MAX_QUESTIONS}."
        raise DefinitionError(("questions",), cause, "Split them over several definitions.")
    if not questions and default.area == CUSTOM:
        raise DefinitionError(("questions",), "A definition needs at least one question.", "Add one.")
    return questions


def _question(written: dict[str, Any], path: Path) -> Question:
    type_name = as_text(written.get("type")).strip().lower()
    instructions, criteria = written.get("instructions"), written.get("criteria")
    if type_name == "choice":
        return Choice(instructions=instructions, criteria=_options(criteria, (*path, "criteria")))
    if type_name == "score":
        return Score(instructions=instructions, criteria=_levels(criteria, (*path, "criteria")))
    if type_name not in _YES_NO_TYPES:
        cause = f"“{type_name}” is not a type of question." if "type" in written else "The type is missing."
        raise DefinitionError((*path, "type"), cause, "Write noul (a yes/no question), choice or score.")
    criteria = _yes_no_criteria(criteria, (*path, "criteria")) if criteria else None
    if all(_is_blank(part) for part in [instructions, *(criteria or {}).values()]):
        raise DefinitionError(path, "This yes/no question asks nothing.", "Give it instructions or criteria.")
    return YesNo(instructions, criteria)


def _yes_no_criteria(written: Any, path: Path) -> dict[str, Any]:
    remedy = "Describe a yes under “true” and a no under “false”."
    if not isinstance(written, dict):
        raise DefinitionError(path, "The criteria of a yes/no question are a map.", remedy)
    criteria = {}
    for key, description in written.items():
        if (meaning := as_boolean(key)) is None:
            raise DefinitionError((*path, key), f"“{key}” is neither yes nor no.", remedy)
        if as_text(meaning) in criteria:
            raise DefinitionError((*path, key), f"“{key}” describes the same answer a second time.", remedy)
        criteria[as_text(meaning)] = description
    return criteria


def _options(written: Any, path: Path) -> dict[str, Any]:
    if isinstance(written, list):
        written = dict.fromkeys(_names(written, path))
    options = _map(written or {}, path, "option")
    if any(map(_is_blank, options)):
        raise DefinitionError(path, "An option has no name.", "Name it or remove it.")
    _check_count(len(options), MAX_OPTIONS, "options", path)
    return options


def _levels(written: Any, path: Path) -> list[Any]:
    if isinstance(written, dict) and list(written) == [str(level) for level in range(len(written))]:
        written = list(written.values())
    if not isinstance(written, list) or any(map(_is_blank, written)):
        remedy = "List their descriptions, lowest first; they are numbered from 0."
        raise DefinitionError(path, "A score question needs a description of each level.", remedy)
    _check_count(len(written), MAX_LEVELS, "levels", path)
    return written


def _allow_when(value: Any, written: dict[str, dict[str, Any]], questions: dict[str, Question]) -> Any:
    """One answer for all yes/no questions, or a map once any question has its own."""
    guards = [name for name, question in questions.items() if isinstance(question, YesNo)]
    stated: list[tuple[str, Any, Path]] = [
        (name, question["allow_when"], ("questions", name, "allow_when"))
        for name, question in written.items()
        if question.get("allow_when") is not None
    ]
    if isinstance(value, dict):
        stated += [(name, answer, ("allow_when", name)) for name, answer in value.items()]
        value = YES
    usual = _yes_or_no(value, ("allow_when",))
    own: dict[str, str] = {}
    for name, answer, path in stated:
        if name not in guards:
            raise DefinitionError(path, f"“{name}” is not a yes/no question.", "Set allow_when only for those.")
        if own.setdefault(name, _yes_or_no(answer, path)) != _yes_or_no(answer, path):
            raise DefinitionError(path, f"“{name}” is set to both yes and no.", "Keep one of the two.")
    return {name: own.get(name, usual) for name in guards} if own else usual


def _yes_or_no(value: Any, path: Path) -> str:
    if (meaning := as_boolean(value)) is None:
        remedy = "Write the answer that lets the action through."
        raise DefinitionError(path, f"“{as_text(value)}” is neither yes nor no.", remedy)
    return YES if meaning else NO


def _fallback(value: Any) -> Any:
    if (fallback := as_text(value).strip().lower()) not in get_args(Fallback):
        raise DefinitionError(("fallback",), f"“{value}” is not a fallback.", "Write deny, allow or escalate.")
    return fallback


def _hand_off(value: Any, questions: dict[str, Question]) -> list[str] | None:
    if value is None:
        return None
    names = _names(value, ("hand_off",))
    picks = [question for question in questions.values() if not isinstance(question, YesNo)]
    options = [option for question in picks for option in question.options]
    for name in names:
        if name not in options:
            close = difflib.get_close_matches(name, options, n=1)
            remedy = f"Did you mean “{close[0]}”?" if close else "Name options that mean “send to a person”."
            raise DefinitionError(("hand_off",), f"No question has the option “{name}”.", remedy)
    return names


def _prompt(value: Any) -> list[Message] | None:
    if value is None:
        return None
    try:
        return msgspec.convert(value, list[Message])
    except msgspec.ValidationError as error:
        remedy = f"Give each a “role” ({', '.join(get_args(Role))}) and a text as its “content”."
        raise DefinitionError(("prompt",), f"The prompt is not a list of messages: {error}.", remedy) from None


def _answer_field(value: Any, questions: dict[str, Question]) -> str | dict[str, str] | None:
    path = ("answer_field",)
    if isinstance(value, dict):
        _refuse_unknown_keys(value, questions, path)
        return {name: _name(field, (*path, name)) for name, field in value.items()} or None
    if value is not None and len(questions) > 1:
        remedy = "Give each question its own, as “question: field”."
        raise DefinitionError(path, "One field of the reply cannot answer several questions.", remedy)
    return None if value is None else _name(value, path)


def _check_prompt(definition: Definition) -> None:
    path = ("prompt",)
    if definition.prompt is None:
        if definition.answer_field:
            cause = "The field that holds the answer belongs to a prompt, and there is none."
            raise DefinitionError(("answer_field",), cause, "Write the prompt, or remove the field.")
        return
    if definition.area != CUSTOM:
        raise DefinitionError(
            path, f"The {definition.area} area writes its own requests.", "Remove the prompt."
        )
    remedy = "Write {{input}} for the whole input, or {{input.FIELD}} for one of its fields."
    if not (found := placeholders(definition.prompt)):
        raise DefinitionError(path, "The prompt has no place for the case.", remedy)
    if len(found) > MAX_PLACEHOLDERS:
        cause = f"The prompt has {len(found)} placeholders, and the limit is {MAX_PLACEHOLDERS}."
        raise DefinitionError(path, cause, remedy)
    for names in found:
        written = "{{" + ".".join(names) + "}}"
        if names[0] != "input":
            raise DefinitionError(path, f"The prompt holds {written}, which stands for nothing.", remedy)
        if definition.input and names[1:] and names[1] not in definition.input:
            cause = f"The prompt holds {written}, but “{names[1]}” is not among the fields to send."
            raise DefinitionError(path, cause, "Add it to them.")


def _input_fields(value: Any) -> list[str] | None:
    if value == []:
        remedy = "List some, or remove this to send them all."
        raise DefinitionError(("input",), "No field would be sent.", remedy)
    return None if value is None else _names(value, ("input",))


def _names(value: Any, path: Path) -> list[str]:
    """A list of different names. A single one needs no list."""
    names = [_name(each, path) for each in (value if isinstance(value, list) else [value])]
    seen = set()
    for name in names:
        if name in seen:
            raise DefinitionError(path, f"“{name}” is given twice.", "Remove or rename one of them.")
        seen.add(name)
    return names


def _name(value: Any, path: Path) -> str:
    if isinstance(value, dict | list) or _is_blank(value) or len(as_text(value)) > MAX_NAME_CHARACTERS:
        remedy = f"Write a text of 1 to {MAX_NAME_CHARACTERS} characters."
        raise DefinitionError(path, "A name is missing or unusable.", remedy)
    return as_text(value)


def _map(value: Any, path: Path, noun: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise DefinitionError(path, "This is not a map.", f"Write each {noun} under its own name.")
    return value


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _check_count(count: int, limit: int, noun: str, path: Path) -> None:
    if not 2 <= count <= limit:
        remedy = f"Add more {noun}." if count < 2 else "Merge some, or split the question."
        raise DefinitionError(path, f"A question takes 2 to {limit} {noun}, and this one has {count}.", remedy)


def _refuse_unknown_keys(written: dict[str, Any], known: Collection[str], path: Path) -> None:
    for key in written:
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            remedy = f"Did you mean “{close[0]}”?" if close else f"The keys here are {', '.join(known)}."
            raise DefinitionError((*path, key), f"“{key}” is not known here.", remedy)
