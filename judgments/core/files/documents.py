"""A YAML or JSON document as plain values, with every key kept exactly as it was written."""

import io
import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.representer import RoundTripRepresenter

from judgments.core.errors import InputError, Problem
from judgments.core.json_text import RepeatedKeyError, with_unique_keys

MAX_CHARACTERS = 500_000
MAX_DEPTH = 30

_STARTS_AS_JSON = r'\s*(\{\s*["/]|/[/*])'
_TAG = "tag:yaml.org,2002:"
_TOO_DEEP = Problem(f"It is nested more than {MAX_DEPTH} levels deep.", "Flatten it.")


def read_document(text: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        cause = f"It has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}."
        raise InputError(Problem(cause, "Shorten it; cases belong in a dataset."))
    try:
        value = _parse(_unwrapped(text))
        _check_values(value)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    return value


def write_yaml(value: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = MAX_CHARACTERS
    yaml.Representer = _Representer
    yaml.dump(value, text)
    return text.getvalue()


class _Representer(RoundTripRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        # Outside double quotes, YAML would fold these line breaks into spaces.
        style = '"' if re.search("[\x85\u2028\u2029]", text) else None
        return self.represent_scalar(f"{_TAG}str", text, style=style)


_Representer.add_representer(str, _Representer.represent_text)


def line_of(text: str, path: Sequence[str]) -> int | None:
    """The line of the last key of the path that is written in the document."""
    line = None
    with suppress(YAMLError, ValueError):
        node = _compose(_unwrapped(text).replace("\t", " "))
        for step in path:
            pairs = node.value if isinstance(node, MappingNode) else []
            if not (found := [pair for pair in pairs if pair[0].value == step]):
                break
            key, node = found[0]
            line = _line(key)
    return line


def _unwrapped(text: str) -> str:
    """Without a byte-order mark, or the code fence that it was copied with. Lines keep their numbers."""
    text = text.removeprefix("\ufeff")
    opening = re.match(r"(\s*)```\w*", text)
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```") if opening else text


def _parse(text: str) -> Any:
    json_fault = None
    try:
        return with_unique_keys(text)
    except RepeatedKeyError as key:
        # Only the YAML parser knows lines, and it reads nearly all JSON.
        with suppress(YAMLError, ValueError):
            _Expansion().value(_compose(text.replace("\t", " ")))
        raise InputError(_repeated(str(key), None)) from None
    except json.JSONDecodeError as error:
        remedy = "Check the commas, quotes and brackets there; JSON has no comments."
        json_fault = Problem(f"This is not valid JSON: {error.msg}.", remedy, error.lineno)
    except ValueError:
        raise InputError(Problem("A number has too many digits.", "Put it in quotes.")) from None
    try:
        node = _compose(text)
    except (YAMLError, ValueError) as error:
        raise InputError(json_fault if re.match(_STARTS_AS_JSON, text) else _yaml_fault(error)) from None
    return None if node is None else _Expansion().value(node)


def _compose(text: str) -> Any:
    try:
        return YAML(typ="safe", pure=True).compose(text)
    except AssertionError as error:
        # How the library refuses a %YAML version that it does not know.
        raise YAMLError(str(error)) from None


def _yaml_fault(error: Exception) -> Problem:
    remedy = "Use plain spaces, not tabs or no-break spaces, and put quotes around text that holds “: ”."
    if isinstance(error, MarkedYAMLError) and error.problem_mark:
        return Problem(f"This is not valid YAML: {error.problem}.", remedy, error.problem_mark.line + 1)
    return Problem(f"This is not valid YAML: {str(error).splitlines()[0]}.", remedy)


def _repeated(key: str, line: int | None) -> Problem:
    # An escape may stand for half a character, which neither a page nor a terminal can show.
    shown = key.encode(errors="backslashreplace").decode()
    return Problem(f"“{shown}” is given twice.", "Remove or rename one of them.", line)


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


class _Expansion:
    """Turns nodes into values, and stops aliases from blowing a small document up."""

    def __init__(self) -> None:
        self.room = MAX_CHARACTERS

    def value(self, node: Node, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP)
        self._spend(1, node)
        if isinstance(node, MappingNode):
            return self._map(node, depth + 1)
        if isinstance(node, SequenceNode):
            return [self.value(child, depth + 1) for child in node.value]
        self._spend(len(node.value), node)
        return _scalar(str(node.tag).removeprefix(_TAG), node.value)

    def _map(self, node: MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, child in node.value:
            if not isinstance(key.value, str):
                raise InputError(Problem("A key must be plain text.", "Put it in quotes.", _line(key)))
            if key.value in own:
                raise InputError(_repeated(key.value, _line(key)))
            self._spend(len(key.value), key)
            value = self.value(child, depth)
            if key.tag != f"{_TAG}merge":
                own[key.value] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise InputError(Problem("“<<” merges maps only.", "Point it at a map.", _line(key)))
                merged |= {name: entry for name, entry in source.items() if name not in merged}
        return merged | own

    def _spend(self, size: int, node: Node) -> None:
        self.room -= size
        if self.room < 0:
            cause = f"Its aliases expand to more than {MAX_CHARACTERS:,} characters."
            raise InputError(Problem(cause, "Repeat less through aliases.", _line(node)))


def _scalar(tag: str, text: str) -> Any:
    """Dates, and numbers that JSON has no way to write, such as 007, stay text."""
    if tag == "null":
        return None
    if tag == "bool":
        return text.lower() in ("true", "yes", "y", "on")
    with suppress(ValueError):
        if tag == "int":
            return int(text, 0)
        if tag == "float":
            return float(text)
    return text


def _check_values(value: Any, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    if isinstance(value, dict | list):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_values(child, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InputError(Problem(f"{value} is no number that JSON can hold.", "Write a finite number."))
    elif isinstance(value, str) and (found := re.search("[\0\ud800-\udfff]", value)):
        cause = f"The text {value[:40]!a} holds U+{ord(found[0]):04X}, which is not a character."
        raise InputError(Problem(cause, "Remove it, or write the character itself in place of its escape."))
