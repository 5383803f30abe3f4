"""Reading every case of a run before it is launched, and cutting them into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import msgspec

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.checks import CaseChecker, checked_set_up
from benchmarks.runs.options import RunOptions
from judgments.core.backends.base import BackendSpec
from judgments.core.cases import Case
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


@dataclass(frozen=True)
class Plan:
    dataset: DatasetVersion
    definition: DefinitionVersion
    specs: Sequence[BackendSpec]
    options: RunOptions
    stretches: list[Stretch]
    # Of one pass, before any follow-up or retry.
    requests: int
    answer_options: int

    @property
    def cases(self) -> int:
        return sum(stretch.cases for stretch in self.stretches)

    def passes(self, spec: BackendSpec) -> int:
        return self.options.repeats if spec.is_baseline else len(self.options.passes)


def plan(
    dataset: DatasetVersion,
    definition: DefinitionVersion,
    specs: Sequence[BackendSpec],
    options: RunOptions,
    most_cases: int | None = None,
) -> Plan:
    """Raises `InputError` on whatever would spoil the run."""
    options = checked_set_up(dataset, definition.area, specs, options)
    checker = CaseChecker(dataset, definition.area, specs)
    batch_cases = min(max(dataset.case_count // BATCHES_WANTED, MIN_BATCH_CASES), MAX_BATCH_CASES)
    stretches: list[Stretch] = []
    requests = answer_options = 0
    for position, case in islice(_cases(dataset, options.split), most_cases):
        if (first_round := checker.first_round(case)) is None:
            continue
        if not stretches or stretches[-1].cases >= batch_cases or stretches[-1].request_bytes > MAX_BATCH_BYTES:
            stretches.append(Stretch(position, position))
        stretches[-1].stop = position + 1
        stretches[-1].cases += 1
        stretches[-1].request_bytes += len(msgspec.json.encode(first_round))
        requests += len(first_round)
        answer_options += sum(len(q.criteria or "1") for each in first_round for q in each.questions.values())
    checker.raise_if_any()
    return Plan(dataset, definition, specs, options, stretches, requests, answer_options)


def _cases(dataset: DatasetVersion, split: str) -> Iterator[tuple[int, Case]]:
    for start in range(0, dataset.case_count, CASES_READ_AT_ONCE):
        yield from dataset.cases_between(start, start + CASES_READ_AT_ONCE, split).items()
