"""What a report holds, as the API, the command and the exports give it. The keys are in docs/reports.md."""

from typing import Any, NotRequired, TypedDict

from msgspec import UNSET, Struct, UnsetType

from benchmarks.labelling.provenance import Unsampled
from benchmarks.runs.models import Lineage
from benchmarks.runs.options import RunOptions
from benchmarks.runs.summary import RunSummary
from judgments.core.cases import Case
from judgments.core.decisions import Reply
from judgments.core.figures import ItemFigures, Rate, ScoreFigures
from judgments.core.thresholds import Fallback


class Latency(Struct):
    p50: float | None
    p95: float | None


class TokenUsage(Struct):
    requests: int
    with_usage: int
    input_tokens: int | None
    output_tokens: int | None


class ScenarioFigures(ItemFigures, kw_only=True):
    latency_ms: Latency
    end_to_end_ms: Latency
    usage: TokenUsage
    # Given only when it is the whole cost.
    cost_usd: float | None
    cost_usd_at_least: float | None
    cost_usd_per_request: float | None


class Derivation(Struct):
    """What a panel or a cascade is made of, and how many decisions went beyond its first member."""

    id: int
    rule: str
    members: list[str]
    description: str
    synthetic: bool
    decisions: int
    escalated: int | None


class Stability(Struct):
    flips: Rate
    mean_move: float | None
    largest_move: float | None


class PauseOfBackend(Struct):
    at: str
    seconds: float
    reason: str
    detail: str
    # went_on, failures_kept or stopped.
    outcome: str
    made_again: int
    probes: int


class BackendFigures(ScenarioFigures, kw_only=True):
    timed: int
    failures: dict[str, int]
    commonest_failure: str | None
    protocol: str
    synthetic: bool
    derived: Derivation | None
    region: str | None
    requested_model: str | None
    served_models: dict[str, int]
    model_changed: bool
    scores: ScoreFigures
    # Answers without a score: those that no threshold moves, and those that are held back for it.
    beyond_thresholds: int
    held_back_without_score: int
    stability: dict[str, Stability]
    measures: dict[str, Rate | int]
    kinds: dict[str, ItemFigures]
    scenarios: dict[str, ScenarioFigures]
    pending: int = 0
    stopped_because: str | None = None
    worker_lag_ms: float | None = None
    worker_was_bottleneck: bool = False
    # The version that it was asked by.
    definition: str | None = None
    # Replies that were taken over from an earlier run.
    reused: int = 0
    pauses: list[PauseOfBackend] = []
    made_again: int = 0


class Pair(Struct, kw_only=True):
    """A's accuracy minus B's, on the items that both have."""

    a: str
    b: str
    scenario: str | UnsetType = UNSET
    n: int
    groups: int
    differing_groups: int
    only_a: int
    only_b: int
    difference: float | None
    interval: tuple[float, float] | None
    p_value: float | None
    adjusted_p_value: float | None
    winner: str | None
    reason: str
    # Between two runs: the backend's own name in each.
    backend: str | UnsetType = UNSET
    versus: str | UnsetType = UNSET


class Report(RunSummary):
    selection: dict[str, str]
    thresholds: dict[str, float | None]
    fallback: Fallback
    options: RunOptions
    backends: dict[str, BackendFigures]
    pairs: list[Pair]
    pairs_by_scenario: list[Pair]
    scenarios_left_out: int
    reuse: Lineage | None
    unsampled: Unsampled


class RunComparison(Struct):
    run: str
    versus_run: str
    complete: bool
    pairs: list[Pair]
    pairs_by_scenario: list[Pair]
    # Backends that are in no pair.
    without_answers: list[str]
    # Shared items that are left out because their label differs.
    other_label: int


class ScoredItem(TypedDict):
    position: int
    repeat: int
    scenario: str | None
    split: str | None
    # These two are None for a decision that has no item.
    kind: str | None
    key: str | None
    gold: str | None
    answer: str | None
    leaning: str | None
    automated: bool
    score: float | None
    probability: float | None
    false_approval: bool
    false_block: bool
    outcome: str
    versus: NotRequired[str | None]
    versus_outcome: NotRequired[str]
    # What its decision adds to a measure.
    counted: NotRequired[int]


class ListedItem(ScoredItem):
    id: str
    input: Any


class ItemList(Struct):
    backend: str
    count: int
    items: list[ListedItem]


class StoredDecision(TypedDict):
    repeat: int
    variation: str
    status: str
    reason: str | None
    elapsed_ms: float | None
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    replies: dict[str, Reply]


class BackendOnCase(Struct):
    name: str
    synthetic: bool
    derived: bool
    items: list[ScoredItem]
    # Each is a title, a style and content.
    conclusions: list[tuple[str, str, Any]]
    records: list[StoredDecision]


class CaseInRun(Struct):
    position: int
    case: Case
    backends: list[BackendOnCase]
