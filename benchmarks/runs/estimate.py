"""What a run will take, before it is launched."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import Part, plan

# Beyond this many cases the rest are taken to be like the first.
SAMPLE_CASES = 5000


@dataclass(frozen=True)
class BackendEstimate:
    name: str
    requests: int
    cost_usd: float | None


@dataclass(frozen=True)
class Estimate:
    cases: int
    requests: int
    # True where answers can call for more requests than these.
    is_lower_bound: bool
    backends: list[BackendEstimate]


def estimate(dataset: DatasetVersion, parts: Sequence[Part], options: RunOptions) -> Estimate:
    sample = plan(dataset, parts, options, most_cases=SAMPLE_CASES)
    cases = dataset.splits[options.split] if options.split else dataset.case_count
    request_bytes = sum(stretch.request_bytes for stretch in sample.stretches)
    backends = []
    for spec, _ in parts:
        scale = 0 if spec.is_baseline else sample.passes(spec) * cases / sample.cases
        cost = spec.rough_cost_usd(
            sample.requests * scale, request_bytes * scale, sample.answer_options * scale
        )
        backends.append(BackendEstimate(spec.name, round(sample.requests * scale), cost))
    requests = sum(each.requests for each in backends)
    return Estimate(cases, requests, sample.definition.area.has_follow_ups, backends)
