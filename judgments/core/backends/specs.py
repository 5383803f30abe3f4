"""A backend as the command names it: `[NAME=]KIND[:MODEL[@URL[#KEY_VARIABLE]]] [{EXTRA FIELDS}]`."""

import os
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from judgments.core.backends.addresses import full_address
from judgments.core.backends.base import BASELINE, TRAINED, BackendSpec
from judgments.core.backends.function import PYTHON, import_function
from judgments.core.decisions import Mode
from judgments.core.errors import InputError, Problem
from judgments.core.sizes import is_name

HTTP_PROTOCOLS = ("systemone", "chat", "decisions", "workflow")

BUILT_IN = {
    BASELINE: BackendSpec(BASELINE, BASELINE),
    "offline": BackendSpec("offline", "offline", model="synthetic-not-a-model"),
    "local": BackendSpec("local", "local", model="all-MiniLM-L6-v2"),
    TRAINED: BackendSpec(TRAINED, TRAINED),
}
TYPESAFE_URL = "https://api.typesafe.ai/v1/systemone"
JEV_USD_PER_MILLION_INPUT = 0.042

_FORMS = (
    "Use baseline, offline, local, trained, jev[:MODEL], qwen:MODEL, systemone:MODEL@URL, chat:MODEL@URL, "
    "decisions:MODEL@URL, workflow:MODE@URL, python:MODULE:FUNCTION or the name of a saved backend."
)


# The fields that carry the case, and `stream`, whose replies cannot be read.
_RESERVED_OPTIONS = {
    "chat": ("messages", "stream"),
    "systemone": ("state", "questions"),
    "decisions": ("input", "questions"),
}
_SECRET_OPTION = re.compile(r'"[\w-]*(api.?key|authorization|password|secret)"\s*:', re.IGNORECASE)


def parse_spec(text: str) -> BackendSpec:
    """Only for text from the user's own command or program: it can name any address, and import any module."""
    text, options = split_options(text)
    name, text = split_name(text)
    kind, _, rest = text.partition(":")
    if text in BUILT_IN:
        spec = BUILT_IN[text]
    elif kind == "jev":
        spec = _jev(rest or "jev-latest")
    elif kind == "qwen":
        spec = _qwen(rest)
    elif kind == PYTHON:
        spec = import_function(rest)
    elif kind in HTTP_PROTOCOLS:
        spec = _at_address(kind, rest)
    else:
        raise InputError(Problem(f"“{kind[:40]}{':…' if rest else ''}” is not a backend.", _FORMS))
    spec = replace(spec, name=name or spec.name)
    if options and spec.url is None:
        raise InputError(f"“{spec.name}” sends no request, so it takes no extra request fields.")
    return replace(spec, options=parse_options(spec.protocol, options)) if options else spec


def split_options(text: str) -> tuple[str, str]:
    """The spec, and the JSON object after it if there is one."""
    spec, *options = re.split(r"\s(?=\{)", text, maxsplit=1)
    return spec, "".join(options)


def parse_options(protocol: str, text: str) -> dict[str, Any]:
    try:
        options = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, ValueError, RecursionError):
        remedy = 'Write a JSON object, such as {"max_tokens": 2000}.'
        raise InputError(Problem("The extra request fields cannot be read.", remedy)) from None
    if _SECRET_OPTION.search(msgspec.json.encode(options).decode()):
        raise InputError("Every run records the extra request fields. Give a secret as the key instead.")
    check_options(protocol, options)
    return options


def check_options(protocol: str, options: dict[str, Any]) -> None:
    for field in _RESERVED_OPTIONS.get(protocol, ()):
        if options.get(field):
            remedy = "Write your messages under “prompt” in the definition." if field == "messages" else ""
            raise InputError(Problem(f"“{field}” cannot be an extra request field of a backend.", remedy))


def split_name(text: str) -> tuple[str | None, str]:
    """The name before `=`, if any, and the rest. An `=` after a colon belongs to the address."""
    name, equals, rest = text.strip().partition("=")
    if not equals or ":" in name:
        return None, text.strip()
    return checked_name(name), rest.strip()


def checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .+-]{0,59}", name := name.strip()):
        remedy = "Use up to 60 letters, digits, spaces, dots and hyphens."
        raise InputError(Problem("That cannot be the name of a backend.", remedy, field="name"))
    return name


def checked_model(protocol: str, model: str) -> str:
    model = model.strip()
    if protocol == "workflow":
        if model.upper() not in list(Mode):
            raise InputError(Problem("A workflow needs a mode.", "Give OFF, SHADOW or ENFORCE.", field="model"))
        return model.upper()
    if not is_name(model) or "://" in model:
        remedy = "Give the name that the server knows it by, without an address."
        raise InputError(Problem("The model's name is missing or not valid.", remedy, field="model"))
    return model


def checked_key_variable(variable: str) -> str:
    """The ending keeps the server's other secrets from being sent as a key."""
    if not re.fullmatch(r"[A-Z][A-Z0-9_]{0,90}_API_KEY", variable):
        cause = "The name of a key's environment variable is in capitals and ends in _API_KEY."
        raise InputError(Problem(cause, "Give the variable's name, not the key.", field="key_variable"))
    return variable


def address_in_environment(variable: str) -> str:
    """The address that `jev` or `qwen` stands for now."""
    url = os.environ.get(variable, "").strip()
    protocol, default = ("systemone", TYPESAFE_URL) if variable == "TYPESAFE_BASE_URL" else ("chat", "")
    if not (url or default):
        raise InputError(f"{variable} is not set. Set it to the full Chat Completions address.")
    try:
        return full_address(protocol, url or default)
    except InputError as error:
        raise InputError(*(f"{variable}: {found.cause} {found.remedy}" for found in error.problems)) from None


def _jev(model: str) -> BackendSpec:
    spec = _from_environment("jev", "systemone", model, "TYPESAFE_BASE_URL", "TYPESAFE_API_KEY")
    if spec.url != TYPESAFE_URL:
        return spec
    return replace(spec, usd_per_million_input=JEV_USD_PER_MILLION_INPUT, usd_per_million_output=0.0)


def _qwen(model: str) -> BackendSpec:
    if not model:
        raise InputError("qwen needs a model. Write it like qwen:qwen-plus.")
    return _from_environment("qwen", "chat", model, "QWEN_ENDPOINT", "DASHSCOPE_API_KEY")


def _from_environment(
    name: str, protocol: str, model: str, url_variable: str, key_variable: str
) -> BackendSpec:
    model, url = checked_model(protocol, model), address_in_environment(url_variable)
    return BackendSpec(name, protocol, model, url, url_variable=url_variable, key_variable=key_variable)


def _at_address(protocol: str, text: str) -> BackendSpec:
    # A model's name may itself hold colons and an @.
    if not (found := re.fullmatch(r"(.*?)@(\w+://[^#]*)(?:#(.*))?", text)):
        example = f"{protocol}:{'SHADOW' if protocol == 'workflow' else 'MODEL'}@http://localhost:8080/v1"
        raise InputError(f"{protocol} needs an address after an @. Write it like {example}.")
    model, url, variable = found.groups()
    return BackendSpec(
        name=protocol,
        protocol=protocol,
        model=checked_model(protocol, model),
        url=full_address(protocol, url),
        key_variable=None if variable is None else checked_key_variable(variable),
    )
