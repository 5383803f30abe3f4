"""The shapes of Agent Eval's V6 records. An unknown field, token or type does not fit them."""

from typing import Annotated, Any, Literal

import msgspec

from judgments.core.areas.requirements.opinion import Status
from judgments.core.requirements.reliance import Action
from judgments.core.thresholds import Probability

Text = Annotated[str, msgspec.Meta(pattern=r"\S")]
StopRule = Literal[
    "STOP_ON_CONCLUSIVE",
    "STOP_ON_CONCLUSION_PASS",
    "STOP_ON_CONCLUSION_FAIL",
    "STOP_ON_ANY_OPINION_FAIL",
    "STOP_ON_ALL_OPINIONS_PASS",
    "FINAL_TIER",
]


class Shape(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    pass


class Artifact(Shape):
    id: str
    sha256: str
    selector: str | None = None


class Source(Shape):
    artifact: Artifact
    native_id: str | None = None


class Rfc2119(Shape):
    keyword: str
    requirement: str
    reason: str
    applicability: str | None = None


class Ears(Shape):
    title: str
    requirement: str
    applicability: str | None = None


class AllOf(Shape):
    constituents: list["Requirement"]
    applicable: bool


class _Requirement(Shape, tag_field="specificationType"):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[^:\r\n]+\Z")]
    revision: str
    text: Text
    source: Source


class TextRequirement(_Requirement, tag="text"):
    specification: str


class AllOfRequirement(_Requirement, tag="allOf"):
    specification: AllOf


class RuleRequirement(_Requirement, tag="rfc2119:v1"):
    specification: Rfc2119


class EarsRequirement(_Requirement, tag="ears:v1"):
    specification: Ears


Requirement = TextRequirement | AllOfRequirement | RuleRequirement | EarsRequirement


class Invocation(Shape):
    id: str
    protocol: str
    completed: bool
    duration_millis: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    artifacts: list[Any]
    native_facts: dict[str, Any]
    model: str | None = None


class BooleanFinding(Shape):
    value: bool | None = None


class Category(Shape):
    alternatives: list[Any]
    selected: str | None = None


class Numeric(Shape):
    value: float
    kind: str
    scale_id: str
    lower: float
    upper: float
    levels: list[Any]
    quality_direction: str | None = None


class RecordedFinding(Shape):
    boolean_finding: BooleanFinding | None = None
    category: Category | None = None
    numeric: Numeric | None = None


class Confidence(Shape):
    value: float
    metric_id: str
    origin: str
    target: str
    derivation_id: str | None = None


class Mass(Shape):
    alternative: str
    probability: Probability


class Distribution(Shape):
    target: str
    domain_id: str
    masses: list[Mass]


class Instrument(Shape):
    instrument_id: str
    revision: str
    configuration_digest: str
    evidence: list[Any]
    calibration_claims: list[Any]
    response: Any = None


class RecordedCheck(Shape):
    id: str
    judgment: "RecordedJudgment"


class RefusedReturn(Shape):
    original: "RecordedJudgment"
    expected: Requirement
    reason: Literal["REQUIREMENT_MISMATCH"]


class RecordedJudgment(Shape):
    schema_version: Literal[6]
    producer_status: Literal["pass", "fail", "abstain", "not_applicable", "error"]
    reasoning: str
    checks: list[RecordedCheck]
    metadata: dict[str, Any]
    invocations: list[Invocation]
    invocation_ids: list[str]
    reason_code: str | None = None
    requirement: Requirement | None = None
    refused_return: RefusedReturn | None = None
    provenance: Instrument | None = None
    finding: RecordedFinding | None = None
    confidence: Confidence | None = None
    probability_distribution: Distribution | None = None

    @property
    def status(self) -> Status:
        return Status(self.producer_status.upper())


class Seat(Shape):
    position: int
    verdict_key: str
    key_source: Literal["DECLARED", "DEDUPLICATED", "POSITIONAL"]
    execution: Literal["RETURNED", "RETURNED_REJECTED", "CONTAINED_FAILURE"]
    participation: Literal[
        "IDENTITY",
        "INCLUDED",
        "ABSTAINED",
        "EXCLUDED",
        "ERROR_IGNORED",
        "ERROR_AS_ABSTENTION",
        "ERROR_AS_FAIL",
        "EXCLUSION_AS_FAIL",
        "NOT_REDUCED",
        "NOT_RECORDED",
    ]
    not_applicable_when: str | None = None
    declared_weight: Annotated[float, msgspec.Meta(gt=0)] | None = None
    rejection: RecordedJudgment | None = None


class AttemptFailure(Shape):
    code: Literal["jury_execution_failed"]


class Attempt(Shape):
    name: str
    relation: Literal["roster_item", "cascade_tier", "meta_member", "CONSTITUENT"]
    disposition: Literal["used", "stage_failed"]
    routing_rule: StopRule | None = None
    disposition_reason: (
        Literal[
            "execution_failed",
            "protocol_unbound",
            "invalid_tier_result",
            "child_undecided",
            "undeclared_not_applicable",
        ]
        | None
    ) = None
    verdict: "Verdict | None" = None
    failure: AttemptFailure | None = None

    @property
    def used(self) -> "Verdict | None":
        """Its verdict, unless that was refused."""
        return self.verdict if self.disposition == "used" else None


class Provenance(Shape):
    kind: Literal["own", "tier", "undecided", "ROSTER", "CONSTITUENTS"]
    tier: str | None = None
    basis: Literal["tier_outcome", "individual_rejection"] | None = None


class Rule(Shape):
    token: Literal[
        "majority", "consensus", "allMustPass", "weightedAverage", "average", "median", "conjunctive"
    ]
    configuration: dict[str, Any]


class Verdict(Shape):
    schema_version: Literal[6]
    judgment: RecordedJudgment
    individual: list[RecordedJudgment]
    individual_by_name: dict[str, RecordedJudgment]
    seats: list[Seat]
    provenance: Provenance
    composite_attempts: list[Attempt]
    declared_cardinality: int
    roster: list[Requirement]
    invocations: list[Invocation]
    requirement: Requirement | None = None
    reduction_failure: Any = None
    rule: Rule | None = None


class Attribution(Shape):
    id: str
    version: str
    configuration: Any


class NotRequested(Shape, tag_field="kind", tag="notRequested"):
    pass


class PolicyDecision(Shape):
    action: Action
    reason: Text


class Decided(Shape, tag_field="kind", tag="decided"):
    decision: PolicyDecision
    attribution: Attribution | None = None


class PolicyFailure(Shape):
    type: str
    message: str | None


class Failed(Shape, tag_field="kind", tag="failed"):
    failure: PolicyFailure
    attribution: Attribution | None = None


class Evaluation(Shape):
    schema_version: Literal[6]
    verdict: Verdict
    policy_result: NotRequested | Decided | Failed
