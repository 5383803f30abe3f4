"""What an application may configure for a purpose, and the policy that comes of it."""

from pathlib import Path
from typing import Any, Required, TypedDict, get_args

from judgments.client.policy import Policy
from judgments.core.areas import BUILT_IN, area_of
from judgments.core.backends.base import Backend
from judgments.core.cases import as_text, digest
from judgments.core.decisions import Mode
from judgments.core.definition_files import build_definition, parse_definition
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem, require, shaped
from judgments.core.telemetry import ServedPolicy, StandIn
from judgments.core.thresholds import Fallback, Thresholds


class Options(TypedDict, total=False):
    # A SPEC such as "jev", or a backend of your own.
    backend: Required[str | Backend]
    # By default it is read from the variable that the SPEC names.
    key: str
    # A second backend and its key, for a challenger at another address. It is asked only once that is promoted.
    challenger: str | Backend
    challenger_key: str
    budget_ms: float
    retries: int
    send_inputs: bool
    stand_in: StandIn
    # These hold until Evalsite serves others.
    mode: Mode | str
    definition: Definition | dict[str, Any] | Path | str
    threshold: float
    band: tuple[float, float]
    fallback: Fallback
    version: str
    policy: ServedPolicy


def configured_policy(options: Options) -> Policy:
    definition = _read_definition(options.get("definition"))
    thresholds = Thresholds.parse(options.get("threshold"), options.get("band"))
    fallback = options.get("fallback", definition.fallback)
    require(fallback in get_args(Fallback), "fallback", "The fallback is deny, allow or escalate.")
    mode = shaped(options.get("mode", Mode.SHADOW).upper(), Mode, "mode")
    version = _version(options, definition, thresholds)
    return Policy(mode, version, area_of(definition), thresholds, fallback)


def _version(options: Options, definition: Definition, thresholds: Thresholds) -> str:
    """Any change of wording, option order or thresholds makes a new version, which no old evidence covers."""
    name = options.get("version")
    built_in = BUILT_IN.get(definition.area)
    if name and built_in and definition == built_in.default_definition() and thresholds == Thresholds():
        return name
    fingerprint = digest(as_text([definition, thresholds])) % 16**8
    return f"{(name or definition.name)[:100]}-{fingerprint:08x}"


def _read_definition(given: Definition | dict[str, Any] | Path | str | None) -> Definition:
    if given is None:
        raise InputError("This purpose needs a `definition`: a file, a dict or the name of an area.")
    if isinstance(given, Definition):
        return given
    if isinstance(given, dict):
        return build_definition(given, "questions")
    if given in BUILT_IN:
        return BUILT_IN[str(given)].default_definition()
    if not Path(given).is_file():
        cause = f"“{given}” is neither a file nor one of the areas {', '.join(BUILT_IN)}."
        raise InputError(Problem(cause, field="definition"))
    return parse_definition(Path(given).read_text(encoding="utf-8"), Path(given).stem)
