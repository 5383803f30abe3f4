"""What a run will take, before it is launched."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import plan_parts, side_by_side
from judgments.core.backends.base import BackendSpec
from judgments.definitions.models import DefinitionVersion

# Beyond this many cases the rest are taken to be like the first.
SAMPLE_CASES = 5000
# Rough figures that err on the dear side.
BYTES_PER_TOKEN, PROMPT_TOKENS, TOKENS_PER_OPTION = 3, 200, 10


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


def estimate(
    dataset: DatasetVersion,
    definition: DefinitionVersion,
    specs: Sequence[BackendSpec],
    options: RunOptions,
    beside: Sequence[DefinitionVersion] = (),
) -> Estimate:
    parts = side_by_side(specs, [definition, *beside])
    sample = plan_parts(dataset, parts, options, most_cases=SAMPLE_CASES)
    cases = dataset.splits[options.split] if options.split else dataset.case_count
    request_bytes = sum(stretch.request_bytes for stretch in sample.stretches)
    tokens_in = request_bytes / BYTES_PER_TOKEN + sample.requests * PROMPT_TOKENS
    tokens_out = sample.answer_options * TOKENS_PER_OPTION
    backends = []
    for spec, _ in parts:
        scale = 0 if spec.is_baseline else sample.passes(spec) * cases / sample.cases
        cost = spec.cost_usd(tokens_in * scale, tokens_out * scale) if spec.url else 0.0
        backends.append(BackendEstimate(spec.name, round(sample.requests * scale), cost))
    return Estimate(cases, sum(each.requests for each in backends), definition.area.has_follow_ups, backends)
