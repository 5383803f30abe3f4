"""Limits on purposes, versions and models. An application's bug can put a new one on every record."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judgments.core.errors import Problem
from judgments.core.telemetry import Line, Outcome, Record
from judgments.purposes.creating import BEING_DELETED, MAX_PURPOSES, TOO_MANY_PURPOSES
from judgments.purposes.ingest.agentscope_records import derived_from
from judgments.purposes.models import Cohort, Purpose

MAX_BATCH_PURPOSES = 200
# These two count pairs of a version and a model.
MAX_BATCH_NEW_PAIRS = 200
MAX_PURPOSE_PAIRS = 500

_CHECK_THE_SENDER = "Check that the application does not put a new value on every record."
_CROWDED_BATCH = Problem(
    f"A batch names at most {MAX_BATCH_PURPOSES} purposes.", _CHECK_THE_SENDER, field="purpose"
)
_CROWDED_WITH_PAIRS = Problem(
    f"A batch brings at most {MAX_BATCH_NEW_PAIRS} new pairs of version and model.",
    _CHECK_THE_SENDER,
    field="version",
)
_TOO_MANY_PAIRS = Problem(
    f"A purpose has at most {MAX_PURPOSE_PAIRS} pairs of version and model.",
    f"{_CHECK_THE_SENDER} `evalsite prune` frees those whose records it deletes.",
    field="version",
)


class Source(NamedTuple):
    """What a line adds to. Only a decision's record has a version and a model."""

    purpose: str
    version: str | None
    model: str | None


def refusals(lines: Sequence[Line]) -> dict[int, Problem]:
    """By index. Past a limit all that is new is refused, so that a flood leaves nothing behind.

    Nothing is locked yet, so senders at the same moment may pass a limit by one batch each.
    """
    named = [
        (line.purpose, line.version, line.model or "") if type(line) is Record else _other_source(line)
        for line in lines
    ]
    sources = {told: _source(*told) for told in set(named) if told}
    if not (unknown := _unknown(set(sources.values()))) and len(sources) <= MAX_BATCH_PURPOSES:
        return {}
    of_purposes = dict(_refused_purposes({source.purpose for source in sources.values()}))
    new_pairs = {each for each in unknown if each.version is not None and each.purpose not in of_purposes}
    of_pairs = dict(_refused_pairs(new_pairs))
    refused = {told: of_purposes.get(each.purpose) or of_pairs.get(each) for told, each in sources.items()}
    return {index: problem for index, told in enumerate(named) if told and (problem := refused[told])}


def _other_source(line: Line) -> tuple[str, None, None] | None:
    return None if isinstance(line, Outcome) else (line.purpose, None, None)  # type: ignore[attr-defined]


def _source(purpose: str, version: str | None, model: str | None) -> Source:
    parent = derived_from(purpose) if version is not None else None
    return Source(parent, None, None) if parent else Source(purpose, version, model)


def _unknown(sources: set[Source]) -> set[Source]:
    """For the usual batch, which brings nothing new, this is the only query."""
    cohorts = Cohort.objects.filter(purpose__name__in={each.purpose for each in sources})
    rows = cohorts.filter(purpose__state=Purpose.State.IN_USE)
    if len(versions := {each.version for each in sources}) <= MAX_BATCH_NEW_PAIRS:
        rows = rows.filter(version__in=versions - {None})
    known: set[tuple[str, str | None, str | None]] = set(rows.values_list("purpose__name", "version", "model"))
    return sources - known - {(name, None, None) for name, _, _ in known}


def _refused_purposes(names: set[str]) -> Iterator[tuple[str, Problem]]:
    states = dict(Purpose.with_deleted.filter(name__in=names).values_list("name", "state"))
    known = sorted(name for name, state in states.items() if state == Purpose.State.IN_USE)
    new = {name for name in names if states.get(name, Purpose.State.DELETED) == Purpose.State.DELETED}
    yield from ((name, BEING_DELETED) for name in names.difference(known, new))
    if len(names) > MAX_BATCH_PURPOSES:
        yield from ((name, _CROWDED_BATCH) for name in (*new, *known[MAX_BATCH_PURPOSES:]))
    elif new and Purpose.objects.count() + len(new) > MAX_PURPOSES:
        yield from ((name, TOO_MANY_PURPOSES) for name in new)


def _refused_pairs(new: set[Source]) -> Iterator[tuple[Source, Problem]]:
    if len(new) > MAX_BATCH_NEW_PAIRS:
        yield from ((source, _CROWDED_WITH_PAIRS) for source in new)
        return
    by_purpose = defaultdict(list)
    for source in new:
        by_purpose[source.purpose].append(source)
    for name, sources in by_purpose.items():
        pairs = Cohort.objects.filter(purpose__name=name).values("version", "model").distinct()
        if pairs.count() + len(sources) > MAX_PURPOSE_PAIRS:
            yield from ((source, _TOO_MANY_PAIRS) for source in sources)
