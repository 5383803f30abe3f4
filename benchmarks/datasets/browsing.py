"""Finding a dataset's cases, and showing what a backend gets of each."""

import re
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db.models import Func, IntegerField, Q, QuerySet, Value
from django.db.models.functions import Length, StrIndex
from pydantic import BaseModel

from benchmarks.datasets.models import DatasetVersion, StoredCase, read_case
from judgments.core.areas.base import Area
from judgments.core.cases import Case, folded
from judgments.core.words import searchable
from judgments.storage import in_pages

_CASES_A_QUERY = 500


@dataclass(frozen=True)
class Matches:
    """The cases that a search found. Like a query, it can be counted and sliced."""

    dataset: DatasetVersion
    positions: list[int]

    def count(self) -> int:
        return len(self.positions)

    __len__ = count

    def __getitem__(self, part: slice) -> QuerySet[StoredCase]:
        return self.dataset.stored_cases().filter(position__in=self.positions[part])


class CaseFilters(BaseModel):
    search: str = ""
    split: str = ""
    scenario: str = ""
    label: str = ""
    unlabelled: bool = False

    def find(self, dataset: DatasetVersion) -> QuerySet[StoredCase] | Matches:
        if self.split and self.split not in dataset.splits:
            return StoredCase.objects.none()
        cases = dataset.stored_cases(self.split)
        if self.scenario:
            cases = cases.filter(scenario=_as_json(self.scenario))
        if self.label:
            # SQLite's LIKE would ignore case.
            cases = cases.alias(label_at=StrIndex("labels", Value(_as_json(self.label)))).filter(label_at__gt=0)
        if self.unlabelled:
            cases = cases.filter(labels="[]")
        return Matches(dataset, positions_holding(self.search, cases)) if self.search.strip() else cases

    def known_count(self, dataset: DatasetVersion) -> int | None:
        """How many `find` gives, where the summary says so: counting a million rows takes a second."""
        if self.search or self.label or self.unlabelled or (self.split and self.scenario):
            return None
        if self.scenario:
            return dataset.summary.scenarios.get(self.scenario)
        return dataset.splits.get(self.split) if self.split else dataset.case_count


def positions_holding(text: str, cases: QuerySet[StoredCase]) -> list[int]:
    """Compared here, because a database sees the JSON's own keys too, and SQLite knows only ASCII's cases."""
    wanted = searchable(text)
    # JSON escapes nothing within a word, so most cases are ruled out before they are decoded.
    word = max(re.findall(r"\w+", wanted), key=len, default="")
    # The database can rule out those in plain ASCII, and much sooner.
    maybe = Q(content__icontains=word) | Q(size__gt=Length("content"))
    cases = cases.alias(size=_Bytes("content")).filter(maybe)
    rows = in_pages(cases.values_list("position", "content"), _CASES_A_QUERY, by="position")
    return [at for at, content in rows if word in folded(content) and wanted in _text_of(read_case(content))]


class _Bytes(Func):
    function = "OCTET_LENGTH"
    output_field = IntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="LENGTH(CAST(%(expressions)s AS BLOB))", **extra)


def _text_of(case: Case) -> str:
    return searchable([case.id, case.input, case.expected, case.reason, case.scenario, case.group])


def sent_state(case: Case, built_in: Area | None) -> Any:
    """The input as it is or, in a built-in area, what the first request holds of it."""
    if built_in is None or case.input is None:
        return case.input
    return next((request.state for request in built_in.next_requests(case.input, {}).values()), None)


def _as_json(text: str) -> str:
    return msgspec.json.encode(text).decode()
