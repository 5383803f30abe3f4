"""Work judged against written requirements: one item a requirement, and one for the conclusion."""

import dataclasses
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from judgments.core.areas.base import Area, Section
from judgments.core.areas.requirements.asking import request_for
from judgments.core.areas.requirements.opinion import Conclusion, Opinion, Status, conclude
from judgments.core.areas.requirements.reading import Counted, read_reply
from judgments.core.areas.requirements.roster import AREA, Requirement, Settings
from judgments.core.cases import Case, as_boolean, as_text
from judgments.core.decisions import Replies, Request
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem, shaped
from judgments.core.items import Item, ItemStatus, Kind
from judgments.core.rule import Rule
from judgments.core.thresholds import Fallback, Thresholds

WHOLE_ROSTER = "roster"
LABELS = (Status.PASS, Status.FAIL, Status.NOT_APPLICABLE)


class Requirements(Area):
    name = AREA
    title = "Written requirements"
    caveat = "A judge sees only the evidence that it is given, so these figures say nothing of work left out."
    budget_ms = 600_000

    def __init__(self, definition: Definition) -> None:
        super().__init__(definition)
        self.settings = shaped(definition.settings, Settings, "settings")
        self.settings.check()
        self.ids = [requirement.id for requirement in self.settings.roster]
        # A later tier of a cascade is asked only part of the roster.
        self.asked = self.settings.roster

    @cached_property
    def kinds(self) -> list[Kind]:
        conclusion = Kind(
            "conclusion",
            "Conclusions",
            self.settings.thresholds,
            is_yes_no=True,
            yes=Status.PASS.value,
            no=Status.FAIL.value,
            no_at_low=True,
            allow=Status.PASS.value,
            fallback=self.definition.fallback,
        )
        each = replace(
            conclusion, name="requirement", title="Requirements", also_allow=Status.NOT_APPLICABLE.value
        )
        return [each, conclusion]

    def rule(
        self, thresholds: Thresholds | None = None, kind: str | None = None, fallback: Fallback | None = None
    ) -> Rule:
        """A conclusion is its requirements taken together, so one band moves both."""
        rule = super().rule(thresholds, kind, fallback)
        return dataclasses.replace(rule, tuned=set(rule.kinds))

    @property
    def calls(self) -> dict[str, list[Requirement]]:
        """The requirements that each request asks about, by the request's name."""
        if self.settings.mode == "whole-roster":
            return {WHOLE_ROSTER: self.asked}
        return {requirement.id: [requirement] for requirement in self.asked}

    def next_requests(self, input: Any, replies: Replies) -> dict[str, Request]:
        if replies:
            return {}
        evidence = input if self._is_by_requirement(input) else {}
        return {name: request_for(asked, evidence.get(name, input)) for name, asked in self.calls.items()}

    def readings(self, replies: Replies) -> dict[str, Counted]:
        return {
            id: reading
            for name, asked in self.calls.items()
            for id, reading in read_reply(asked, replies.get(name), self.kinds[0]).items()
        }

    def items(self, case: Case, replies: Replies) -> list[Item]:
        return self._items(case, {id: reading.judgment for id, reading in self.readings(replies).items()})

    def baseline(self, case: Case) -> list[Item]:
        """Without a judge, every requirement passes unless the case says otherwise."""
        decided = self._labels(case.baseline, "baseline")
        return self._items(case, {id: Opinion(decided.get(id, Status.PASS), "") for id in self.ids})

    def sections(self, input: Any) -> list[Section]:
        return evidence_sections(input)

    def _is_by_requirement(self, input: Any) -> bool:
        if not isinstance(input, dict) or input.keys().isdisjoint(self.ids):
            return False
        if odd := sorted(input.keys() ^ set(self.ids)):
            cause = f"The evidence is given by requirement, but differs from the roster in {', '.join(odd)}."
            raise InputError(Problem(cause, "Give one entry for each requirement.", field="input"))
        return True

    def _items(self, case: Case, judgments: dict[str, Opinion]) -> list[Item]:
        gold = self._labels(case.expected, "expected")
        each, whole = self.kinds
        items = [_item(each, id, gold.get(id), judgment) for id, judgment in judgments.items()]
        # An unlabelled requirement leaves the conclusion unlabelled, unless another is known to fail.
        expected = conclude(gold.get(id, Status.ABSTAIN) for id in self.ids)
        label = None if expected == Conclusion.INCONCLUSIVE else expected.status
        return [*items, _item(whole, whole.name, label, _collective(list(judgments.values())))]

    def _labels(self, value: Any, field: str) -> dict[str, Status]:
        if value is None:
            return {}
        if not isinstance(value, dict) and len(self.ids) == 1:
            value = {self.ids[0]: value}
        if not isinstance(value, dict) or (value and value.keys().isdisjoint(self.ids)):
            remedy = f'Give a map such as {{"{self.ids[0]}": "PASS"}}.'
            raise InputError(Problem("The label names no requirement of the roster.", remedy, field=field))
        return {id: _label(value[id], field) for id in self.ids if value.get(id) is not None}


def evidence_sections(evidence: Any) -> list[Section]:
    pieces = evidence if isinstance(evidence, dict) else {"Evidence": evidence}
    return [_section(name, piece) for name, piece in pieces.items()]


def _section(name: str, piece: Any) -> Section:
    if not isinstance(piece, str):
        return Section(name, "json", piece)
    return Section(name, "diff" if "\n@@ " in piece else "text", piece)


def _label(label: Any, field: str) -> Status:
    if (is_met := as_boolean(label)) is not None:
        return Status.PASS if is_met else Status.FAIL
    if (spelling := as_text(label).strip().upper().replace(" ", "_")) in LABELS:
        return Status(spelling)
    cause = f"“{as_text(label)}” is no label for a requirement."
    raise InputError(Problem(cause, f"Write one of {', '.join(LABELS)}.", field=field))


def _collective(judgments: list[Opinion]) -> Opinion:
    """The conclusion, with the lowest probability: under any other cuts, that one still decides it."""
    statuses = [judgment.status for judgment in judgments]
    status = conclude(statuses).status
    if status == Status.ABSTAIN and Status.ERROR in statuses:
        status = Status.ERROR
    probabilities = [judgment.probability for judgment in judgments if judgment.probability is not None]
    return Opinion(status, "", probability=min(probabilities) if len(probabilities) == len(judgments) else None)


def _item(kind: Kind, key: str, label: Status | None, judgment: Opinion) -> Item:
    gold = label.value if label else None
    if judgment.probability is not None:
        return Item.of_probability(kind, key, gold, judgment.probability)
    if judgment.status in LABELS:
        return Item(kind.name, key, gold, ItemStatus.ANSWERED, judgment.status.value)
    status = ItemStatus.ERROR if judgment.status == Status.ERROR else ItemStatus.ABSTAINED
    return Item(kind.name, key, gold, status)
