"""The table of areas. Nothing outside an area's own module branches on its name."""

from collections.abc import Mapping
from typing import Any

from judgments.core.areas.base import Area
from judgments.core.areas.browser import Browser
from judgments.core.areas.context import Context
from judgments.core.areas.custom import Custom
from judgments.core.areas.evidence import Evidence
from judgments.core.areas.open_labels import OpenLabels
from judgments.core.areas.phase_routing import PhaseRouting
from judgments.core.areas.requirements import Requirements
from judgments.core.areas.review import Review
from judgments.core.areas.supervision import Supervision
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.areas.trace import Trace
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem

# These come with a definition and a file format of their own.
_BUILT_IN: list[type[Area]] = [ToolGuard, Trace, Context, Supervision, Review, Evidence, PhaseRouting, Browser]
BUILT_IN = {area.name: area for area in _BUILT_IN}

_OTHERS: list[type[Area]] = [Custom, Requirements, OpenLabels]
AREAS = {area.name: area for area in _OTHERS} | BUILT_IN


def area_of(definition: Definition) -> Area:
    if definition.area not in AREAS:
        cause = f"There is no area called “{definition.area}”."
        raise InputError(Problem(cause, f"Choose one of {', '.join(AREAS)}.", field="area"))
    return AREAS[definition.area](definition)


def default_area(name: str) -> Area | None:
    """A built-in area with the definition that it comes with; None for any other name."""
    area = BUILT_IN.get(name)
    return area(area.default_definition()) if area else None


def recognise(row: Mapping[str, Any]) -> type[Area] | None:
    return next((area for area in AREAS.values() if area.recognises(row)), None)
