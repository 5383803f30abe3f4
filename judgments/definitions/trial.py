"""Trying a definition on one case. Nothing is stored."""

from typing import Any

import msgspec
from asgiref.sync import async_to_sync

from judgments.backends.resolve import key_for, offered_spec, offered_specs
from judgments.core.areas.base import Area
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.connect import check_can_answer, opened
from judgments.core.cases import Case
from judgments.core.decide import decide
from judgments.core.decisions import Decision, Reply, Status
from judgments.core.files.documents import read_document
from judgments.core.items import Item


class Trial(msgspec.Struct):
    backend: str
    synthetic: bool
    status: Status
    elapsed_ms: float | None
    items: list[Item]
    replies: dict[str, Reply]


def backends_to_try() -> list[str]:
    return [spec.name for spec in offered_specs() if spec.answers_anywhere]


def typed_input(text: str) -> Any:
    """JSON where the text starts like an object or a list of JSON values, and otherwise the text itself."""
    is_json = "".join(text.split())[:2] in ('{"', "[{", '["')
    return read_document(text) if is_json else text.replace("\r\n", "\n")


def try_case(area: Area, backend_name: str, given: Any) -> Trial:
    spec, input = offered_spec(backend_name), _input_alone(area, given)
    check_can_answer(spec, area)
    decision = async_to_sync(_ask)(area, spec, key_for(spec), input)
    items = area.items(Case(input), decision.replies)
    return Trial(spec.name, spec.is_synthetic, decision.status, decision.elapsed_ms, items, decision.replies)


def _input_alone(area: Area, given: Any) -> Any:
    """People paste a whole line of their cases file, whose gold must not be sent."""
    if isinstance(given, dict):
        if area.recognises(given):
            return area.read_case(given).input
        if "input" in given and given.keys() & {"expected", "id"}:
            return given["input"]
    return given


async def _ask(area: Area, spec: BackendSpec, key: str | None, input: Any) -> Decision:
    async with opened(spec, key) as backend:
        return await decide(area, backend, input, budget_ms=area.budget_ms)
