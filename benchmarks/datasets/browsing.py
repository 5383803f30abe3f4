"""Finding a dataset's cases, and showing what a backend gets of each."""

from typing import Any

import msgspec
from django.db.models import QuerySet, Value
from django.db.models.functions import StrIndex

from benchmarks.datasets.models import DatasetVersion, StoredCase
from judgments.core.areas.base import Area
from judgments.core.cases import Case


def find_cases(
    dataset: DatasetVersion,
    *,
    search: str = "",
    split: str = "",
    scenario: str = "",
    label: str = "",
    unlabelled: bool = False,
) -> QuerySet[StoredCase]:
    if split and split not in dataset.splits:
        return StoredCase.objects.none()
    cases = dataset.stored_cases(split)
    if scenario:
        cases = cases.filter(scenario=_as_json(scenario))
    if label:
        # SQLite's LIKE would ignore case.
        cases = cases.alias(label_at=StrIndex("labels", Value(_as_json(label)))).filter(label_at__gt=0)
    if unlabelled:
        cases = cases.filter(labels="[]")
    if search := search.strip():
        cases = cases.filter(content__icontains=_as_json(search)[1:-1])
    return cases


def known_count(dataset: DatasetVersion, *, search: str, split: str, scenario: str, label: str) -> int | None:
    """How many `find_cases` gives, where the summary says so: counting a million rows takes a second."""
    if search or label or (split and scenario):
        return None
    if scenario:
        return dataset.summary.scenarios.get(scenario)
    return dataset.splits.get(split) if split else dataset.case_count


def sent_state(case: Case, built_in: Area | None) -> Any:
    """The input as it is or, in a built-in area, what the first request holds of it."""
    if built_in is None or case.input is None:
        return case.input
    return next((request.state for request in built_in.next_requests(case.input, {}).values()), None)


def _as_json(text: str) -> str:
    return msgspec.json.encode(text).decode()
