"""The offer of example sets, for any page that wants to make it."""

from django import template

from benchmarks.examples.sets import EXAMPLES, Example

register = template.Library()


@register.simple_tag
def example_sets() -> list[Example]:
    return list(EXAMPLES.values())
