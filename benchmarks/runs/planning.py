"""Reading every case of a run before it is launched, and cutting them into batches."""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import msgspec

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.checks import CaseChecker, check_side_by_side, checked_set_up
from benchmarks.runs.options import RunOptions
from judgments.core.backends.base import BackendSpec
from judgments.core.cases import Case
from judgments.core.decisions import Request
from judgments.core.errors import InputError
from judgments.definitions.models import DefinitionVersion

MIN_BATCH_CASES, MAX_BATCH_CASES = 50, 1000
MAX_BATCH_BYTES = 8_000_000
# Enough batches for a middling run to spread over several workers.
BATCHES_WANTED = 16
CASES_READ_AT_ONCE = 250


@dataclass
class Stretch:
    start: int
    stop: int
    cases: int = 0
    request_bytes: int = 0


class Part(NamedTuple):
    """A backend, and the definition version that it is asked by."""

    spec: BackendSpec
    definition: DefinitionVersion


@dataclass(frozen=True)
class Plan:
    dataset: DatasetVersion
    parts: Sequence[Part]
    options: RunOptions
    stretches: list[Stretch]
    # Of one pass by the first definition, before any follow-up or retry.
    requests: int
    answer_options: int
    # Positions within the stretches that the run does not cover.
    left_out: Collection[int] = ()

    @property
    def definition(self) -> DefinitionVersion:
        return self.parts[0].definition

    @cached_property
    def cases(self) -> int:
        return sum(stretch.cases for stretch in self.stretches) - len(self.left_out)

    def passes(self, spec: BackendSpec) -> int:
        return self.options.repeats if spec.is_baseline else len(self.options.passes)


def side_by_side(specs: Sequence[BackendSpec], definitions: Sequence[DefinitionVersion]) -> list[Part]:
    """Every backend on every version, named after it. The baseline asks nothing, so it is entered once."""
    if len(definitions) == 1:
        return [Part(spec, definitions[0]) for spec in specs]
    if len({each.content for each in definitions}) < len(definitions):
        raise InputError("Two of the definition versions are the same. Choose each one once.")
    is_one_name = len({each.name for each in definitions}) == 1
    parts = []
    for spec in specs:
        if not spec.can_be_asked:
            parts.append(Part(spec, definitions[0]))
            continue
        for place, each in enumerate(definitions, start=1):
            version = f"v{each.number or place}"
            name = f"{spec.name} {version}" if is_one_name else f"{spec.name} {each.name} {version}"
            parts.append(Part(msgspec.structs.replace(spec, name=name), each))
    return parts


def plan(
    dataset: DatasetVersion,
    parts: Sequence[Part],
    options: RunOptions,
    *,
    most_cases: int | None = None,
    checked_cases: Container[int] = (),
    checked_backends: Container[str] = (),
) -> Plan:
    """Raises `InputError` on whatever would spoil the run. What an earlier run has `checked` is trusted."""
    specs_by_version: dict[str, list[BackendSpec]] = defaultdict(list)
    for spec, definition in parts:
        specs_by_version[definition.content].append(spec)
    areas = {definition.content: definition.area for _, definition in parts}
    check_side_by_side([spec for spec, _ in parts], list(areas.values()))
    checkers = []
    for version, specs in specs_by_version.items():
        options = checked_set_up(dataset, areas[version], specs, options, checked_backends)
        checkers.append(CaseChecker(dataset, areas[version], specs))
    batch_cases = min(max(dataset.case_count // BATCHES_WANTED, MIN_BATCH_CASES), MAX_BATCH_CASES)
    stretches: list[Stretch] = []
    requests = answer_options = 0
    for position, case in islice(dataset.each_case(options.split, CASES_READ_AT_ONCE), most_cases):
        first_round = [] if position in checked_cases else _first_round(checkers, case)
        if not stretches or stretches[-1].cases >= batch_cases or stretches[-1].request_bytes > MAX_BATCH_BYTES:
            stretches.append(Stretch(position, position))
        stretches[-1].stop = position + 1
        stretches[-1].cases += 1
        stretches[-1].request_bytes += len(msgspec.json.encode(first_round or case.input))
        if first_round:
            requests += len(first_round)
            answer_options += sum(
                len(q.criteria or "1") for each in first_round for q in each.questions.values()
            )
    for checker in checkers:
        # What holds of every case cannot be told from a few.
        (checker.problems if checked_cases else checker).raise_if_any()
    return Plan(dataset, parts, options, stretches, requests, answer_options)


def _first_round(checkers: list[CaseChecker], case: Case) -> list[Request]:
    """Every version tries the case. The requests of the first stand for all."""
    first, *_ = [checker.first_round(case) for checker in checkers]
    return first or []
