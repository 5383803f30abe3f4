"""Tags that put two pieces of a page into a frame from `templates/parts`, where each is described."""

from dataclasses import dataclass

from django import template
from django.template.base import FilterExpression, NodeList, Parser, Token, token_kwargs
from django.template.loader import render_to_string

register = template.Library()


@dataclass(eq=False)
class Frame(template.Node):
    name: str
    options: dict[str, FilterExpression]
    first: NodeList
    second: NodeList

    # Where Django looks for the blocks that a child template may fill.
    child_nodelists = ("first", "second")

    @classmethod
    def parse(cls, parser: Parser, token: Token, divider: str) -> "Frame":
        name, *options = token.split_contents()
        first = parser.parse([divider])
        parser.delete_first_token()
        second = parser.parse([f"end{name}"])
        parser.delete_first_token()
        return cls(name, token_kwargs(options, parser), first, second)

    def render(self, context: template.Context) -> str:
        values = {name: option.resolve(context) for name, option in self.options.items()}
        pieces = {"first": self.first.render(context), "second": self.second.render(context)}
        return render_to_string(f"parts/{self.name}.html", values | pieces)


@register.tag
def table(parser: Parser, token: Token) -> Frame:
    return Frame.parse(parser, token, divider="rows")


@register.tag
def page_head(parser: Parser, token: Token) -> Frame:
    return Frame.parse(parser, token, divider="actions")
