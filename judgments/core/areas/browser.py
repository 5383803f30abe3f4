"""Visible browser actions. One request and one item a case."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any

import msgspec

from judgments.core.areas.base import Section
from judgments.core.areas.toolkit.gates import answers_in, by_probability, item_resting_on
from judgments.core.areas.toolkit.rows import Fields, Labels, characters, check_among, check_unique
from judgments.core.areas.toolkit.wording import WordedArea
from judgments.core.cases import Case
from judgments.core.decisions import Replies, Request
from judgments.core.errors import InputError, Problem
from judgments.core.items import Item, ItemStatus, Kind
from judgments.core.questions import Choice, Question
from judgments.core.thresholds import Probability, Thresholds

REQUEST = KEY = "action"
CLICK, BLOCKED, NO_LINK = "CLICK", "BLOCKED", "none"
MAX_REQUEST_CHARACTERS = 32_000


class Link(Fields):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9_-]{1,64}\Z")]
    label: str
    href: str

    def __post_init__(self) -> None:
        if self.id == NO_LINK:
            raise ValueError(f"“{NO_LINK}” stands for no link, so a link needs another id")


class Page(Fields):
    goal: Annotated[str, msgspec.Meta(min_length=1, max_length=8_000)]
    text: Annotated[str, msgspec.Meta(max_length=12_000)]
    links: Annotated[list[Link], msgspec.Meta(max_length=128)] = []
    scroll_up: bool = False
    scroll_down: bool = False

    def __post_init__(self) -> None:
        check_unique((link.id for link in self.links), "link id")


class Gold(Labels):
    expected_operation: str | None = None
    expected_target: str | None = None


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    probability: Probability


class Browser(WordedArea[Settings]):
    name = "browser"
    title = "Visible browser actions"
    asks = "What is the next step on a frozen web page?"
    caveat = "These figures are of one step on a frozen page; they do not prove that a task gets finished."
    input_shape, gold_shape, settings_shape = Page, Gold, Settings

    @classmethod
    def recognises(cls, row: Mapping[str, Any]) -> bool:
        return {"goal", "text"} <= row.keys() and isinstance(row.get("links"), list)

    @cached_property
    def kinds(self) -> list[Kind]:
        return [Kind("actions", "Actions", Thresholds(minimum=self.settings.probability), hand_off=(BLOCKED,))]

    def next_requests(self, input: Any, replies: Replies) -> dict[str, Request]:
        if replies:
            return {}
        page = Page.of(input)
        questions: dict[str, Question] = {"operation": self._operations(page)}
        if page.links:
            links = {link.id: f"“{link.label}” ({link.href})" for link in page.links}
            questions["click_target"] = self.wording.among("click_target", links)
        request = Request(_state(page), questions)
        return {REQUEST: request} if characters(request) <= MAX_REQUEST_CHARACTERS else {}

    def items(self, case: Case, replies: Replies) -> list[Item]:
        kind, gold = self.kinds[0], self._gold(case)
        if (answers := answers_in(replies.get(REQUEST))) is None:
            return [Item(kind.name, KEY, gold, ItemStatus.ERROR)]
        operation = by_probability(answers["operation"], self.settings.probability)
        if operation.label != CLICK:
            return [item_resting_on([operation], kind, KEY, gold, operation.label)]
        target = by_probability(answers["click_target"], self.settings.probability)
        action = None if target.label == NO_LINK else f"{CLICK} {target.label}"
        return [item_resting_on([operation, target], kind, KEY, gold, action)]

    def sections(self, input: Any) -> list[Section]:
        page = Page.of(input)
        more = [side for side, can in [("above", page.scroll_up), ("below", page.scroll_down)] if can]
        title = f"Visible page, with more {' and '.join(more)}" if more else "Visible page"
        links = "\n".join(f"{link.id}: {link.label} ({link.href})" for link in page.links)
        sections = [Section("Goal", "text", page.goal), Section(title, "text", page.text)]
        return [*sections, Section("Links", "text", links)] if links else sections

    def _operations(self, page: Page) -> Choice:
        possible = {CLICK: bool(page.links), "SCROLL_UP": page.scroll_up, "SCROLL_DOWN": page.scroll_down}
        return self.wording.without("operation", *(name for name, can in possible.items() if not can))

    def _gold(self, case: Case) -> str | None:
        page, gold = Page.of(case.input), Gold.of(case)
        operation, target = gold.expected_operation, gold.expected_target
        check_among([operation], self._operations(page).options, "possible on this page", "expectedOperation")
        check_among([target], [link.id for link in page.links], "a link of this page", "expectedTarget")
        if (operation == CLICK) != (target is not None):
            cause = f"{CLICK} needs a target, and no other operation takes one."
            raise InputError(Problem(cause, "Give a link id or null to match.", field="expectedTarget"))
        return operation if target is None else f"{operation} {target}"


def _state(page: Page) -> dict[str, Any]:
    return {
        "goal": page.goal,
        "page": {
            "url": "about:blank",
            "title": "Page",
            "text": page.text,
            "links": msgspec.to_builtins(page.links),
            "links_left_out": 0,
            "can_scroll_up": page.scroll_up,
            "can_scroll_down": page.scroll_down,
        },
        "earlier_steps": [],
    }
