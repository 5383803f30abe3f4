"""Filters that every template can use."""

from typing import Any

import msgspec
from django import template

from judgments.core import figures_as_text
from judgments.core.cases import as_text

register = template.Library()
register.filter(figures_as_text.percent)
register.filter(figures_as_text.duration)
register.filter(figures_as_text.dollars)
register.filter(as_text)


@register.filter
def pretty_json(value: Any) -> str:
    """A value, or text that holds JSON, with indentation. Other text stays as it is."""
    try:
        return msgspec.json.format(as_text(value), indent=2)
    except msgspec.DecodeError:
        return str(value)
