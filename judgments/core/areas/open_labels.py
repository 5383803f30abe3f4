"""Imported answers whose labels are too many, or too few, to be the options of a choice."""

from functools import cached_property
from typing import Any

from judgments.core.areas.base import Area
from judgments.core.cases import Case, as_text
from judgments.core.decisions import Replies, Request
from judgments.core.errors import InputError, Problem
from judgments.core.items import Item, ItemStatus, Kind
from judgments.core.thresholds import Thresholds

QUESTION = "answer"


class OpenLabels(Area):
    name = "open-labels"
    title = "Recorded labels"
    caveat = "A recorded answer is correct when it is the case's label. There is no question to ask again."
    needs_score = True

    @cached_property
    def kinds(self) -> list[Kind]:
        return [Kind(QUESTION, QUESTION, Thresholds(minimum=0), hand_off=self.definition.hand_off_options)]

    def next_requests(self, input: Any, replies: Replies) -> dict[str, Request]:
        cause = "This definition only scores imported answers."
        raise InputError(Problem(cause, "To ask a backend, write a definition with questions."))

    def items(self, case: Case, replies: Replies) -> list[Item]:
        if not replies:
            return self.baseline(case)
        return [Item.of_reply(self.kinds[0], QUESTION, _gold(case), next(iter(replies.values())), QUESTION)]

    def baseline(self, case: Case) -> list[Item]:
        return [Item(QUESTION, QUESTION, _gold(case), ItemStatus.SKIPPED)]


def _gold(case: Case) -> str | None:
    return None if case.expected is None else as_text(case.expected)
