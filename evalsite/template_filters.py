"""Filters and tags that every template can use."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from django import template
from django.contrib.staticfiles import finders
from django.urls import reverse
from django.utils.safestring import mark_safe

from evalsite.steps import STEPS, place_of
from judgments.core import figures_as_text
from judgments.core.cases import as_text
from judgments.core.decisions import Mode
from judgments.core.words import excerpt
from judgments.links import full_address

register = template.Library()
register.filter(figures_as_text.percent)
register.filter(figures_as_text.duration)
register.filter(figures_as_text.dollars)
register.filter(figures_as_text.points)
register.filter(figures_as_text.interval)
register.filter(as_text)
register.filter(excerpt)


@register.simple_tag(takes_context=True)
def site_address(context: template.RequestContext) -> str:
    """As an application's settings name it."""
    return full_address(reverse("home"), context.request).rstrip("/")


@register.simple_tag
def static_text(name: str) -> str:
    """A static file's content, for an export that asks no server for anything."""
    return mark_safe(Path(str(finders.find(name))).read_text(encoding="utf-8"))


@register.inclusion_tag("parts/path.html", takes_context=True)
def the_path(context: template.RequestContext) -> dict[str, object]:
    request, purpose = context.request, context.get("purpose")
    is_signing = "ready" in request.GET or getattr(purpose, "mode", None) == Mode.ENFORCE
    step, section = place_of(request.path_info, is_signing)
    return {"steps": STEPS, "this_step": step, "this_section": section}


@register.filter
def pretty_json(value: Any) -> str:
    """A value, or text that holds JSON, with indentation. Other text stays as it is."""
    try:
        return msgspec.json.format(as_text(value), indent=2)
    except msgspec.DecodeError:
        return str(value)


@register.filter
def entries(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """For a map with users' keys, where `mapping.items` would find a key that is called "items"."""
    return list(mapping.items())


@register.filter
def time_left(milliseconds: float) -> str:
    if milliseconds < 10_000:
        return f"{math.ceil(milliseconds / 1000)} s"
    return figures_as_text.duration(milliseconds)
