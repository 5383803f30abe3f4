"""The one interface through which cases become requests and answers become scored items."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache, cached_property
from importlib import resources
from typing import Any, ClassVar, Literal, NamedTuple

import msgspec
from ruamel.yaml import YAML

from judgments.core.cases import Case, fingerprint
from judgments.core.decisions import Replies, Request
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, shaped
from judgments.core.items import Item, Kind, Measure
from judgments.core.rule import Rule
from judgments.core.thresholds import Fallback, Thresholds


class Section(NamedTuple):
    """A part of a case as its page shows it. A conversation is a list of `{role, text, calls}`."""

    title: str
    style: Literal["text", "json", "conversation", "diff", "code"]
    content: Any


def plain_sections(input: Any) -> list[Section]:
    """The input as it is."""
    return [Section("Input", "text" if isinstance(input, str) else "json", input)]


class Area(ABC):
    """Construction checks the definition and raises `InputError` if the area cannot work with it."""

    name: ClassVar[str]
    title: ClassVar[str]
    # The question that a built-in area answers, in plain words.
    asks: ClassVar[str] = ""
    # One line on what the area's figures do not prove.
    caveat: ClassVar[str] = ""
    budget_ms: ClassVar[int] = 60_000
    # True if answers can call for more requests, so that the first round is only a lower bound.
    has_follow_ups: ClassVar[bool] = False
    # True if every answer is a model's, so that a threshold holds back one that came without a score.
    needs_score: ClassVar[bool] = False
    # By the name of each of the area's own measures, in the order in which they are shown.
    measure_titles: ClassVar[dict[str, str]] = {}
    # The fields of an input that a built-in area reads.
    input_shape: ClassVar[type[msgspec.Struct] | None] = None

    def __init__(self, definition: Definition) -> None:
        self.definition = definition

    @classmethod
    def default_definition(cls) -> Definition:
        """A built-in area's wording and thresholds, from the YAML file of its name beside this module."""
        return msgspec.json.decode(_definition_as_json(cls.name), type=Definition)

    @classmethod
    def recognises(cls, row: Mapping[str, Any]) -> bool:
        """Whether a file that starts with this row is one of this area's own."""
        return False

    @classmethod
    def is_blank(cls, input: Any) -> bool:
        """Whether there is nothing to judge, as in a case that was imported with its label alone."""
        return input is None

    @classmethod
    def read_case(cls, row: Mapping[str, Any]) -> Case:
        """Split a row of the area's own file into input and gold. No gold may stay in the input."""
        raise InputError(f"The {cls.name} area has no file format of its own.")

    @cached_property
    @abstractmethod
    def kinds(self) -> list[Kind]: ...

    @property
    def headline(self) -> list[Kind]:
        """The kinds that a report's top figures count."""
        return self.kinds[:1]

    @property
    def has_band(self) -> bool:
        """Whether cuts on P(yes) move any of its items."""
        return any(kind.has_band for kind in self.kinds)

    def rule(
        self, thresholds: Thresholds | None = None, kind: str | None = None, fallback: Fallback | None = None
    ) -> Rule:
        """The thresholds apply to one kind or else to the headline kinds. The rest is the definition's own."""
        tuned = {kind} if kind else {each.name for each in self.headline}
        kinds = {each.name: each for each in self.kinds}
        return Rule(
            kinds, thresholds or Thresholds(), tuned, fallback or self.definition.fallback, self.needs_score
        )

    @abstractmethod
    def next_requests(self, input: Any, replies: Replies) -> dict[str, Request]:
        """The next round of requests, each under a new name; none once the case is settled."""

    @abstractmethod
    def items(self, case: Case, replies: Replies) -> list[Item]:
        """Every item of the case, however the requests went. Raises `InputError` on gold that cannot match."""

    @abstractmethod
    def baseline(self, case: Case) -> list[Item]:
        """The same items as today's workflow decides them."""

    def measures(self, case: Case, replies: Replies | None) -> list[Measure]:
        """The area's own figures; `replies` is None for the baseline."""
        return []

    def judged(self, input: Any) -> Any:
        """The input without what a backend is never shown. It gives the same requests as the whole."""
        if self.input_shape:
            return msgspec.to_builtins(shaped(input, self.input_shape, "input"))
        if (fields := self.definition.input) is None:
            return input
        given = input if isinstance(input, dict) else {}
        return {field: given[field] for field in fields if field in given} or None

    def fingerprint(self, input: Any) -> int:
        """The same for two inputs that a backend is shown alike, whatever their case and spacing."""
        try:
            return fingerprint(self.judged(input))
        except InputError:
            return fingerprint(input)

    def sections(self, input: Any) -> list[Section]:
        return plain_sections(input)

    def conclusions(self, input: Any, replies: Replies) -> list[Section]:
        """What the replies came to beside the items, such as a review's findings, for the case's page."""
        return []


@cache
def _definition_as_json(name: str) -> bytes:
    """YAML is slow to parse, and bytes can be shared where a definition cannot."""
    text = resources.files(__package__).joinpath(f"{name}.yaml").read_text(encoding="utf-8")
    return msgspec.json.encode(YAML(typ="safe").load(text))
