"""What an application tells Evalsite about its decisions, and the policy that it is told to apply.

A line without a `type` is a decision record. The other lines may arrive before or after their record.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec

from judgments.core.decisions import Mode, Status
from judgments.core.definitions import Definition
from judgments.core.sizes import MAX_NAME_CHARACTERS
from judgments.core.thresholds import NO_ANSWER, Fallback, Probability, Thresholds

MAX_BATCH_LINES = 10_000
MAX_BATCH_BYTES = 20_000_000
MAX_INPUT_BYTES = 1_000_000
# The time for one decision, where an application states none.
DEFAULT_BUDGET_MS = 2000

# Short enough for a database index, even at four bytes a character.
Short = Annotated[str, msgspec.Meta(max_length=MAX_NAME_CHARACTERS)]
Name = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME_CHARACTERS)]
Id = Name | Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
Milliseconds = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]

# Data that is marked wherever it appears and never counts towards a gate.
StandIn = Literal["synthetic", "replayed", "example"]
# A call that was dispatched and then failed is "executed"; "unknown" means that the application cannot say.
Execution = Literal["executed", "blocked", "unknown"]
# A guard allows or denies, a choice picks one option, a selection keeps or drops each candidate,
# and an observation changes nothing.
DecisionKind = Literal["guard", "choice", "selection", "observation"]

# The version of every record that is made while a broken limit sends everything to the fallback.
HALTED_VERSION = "(fallback)"

# The key of a part that is the whole decision.
WHOLE = ""
# The reason of a record that holds only an input and today's answer, and its version unless it names one.
NOT_ASKED, NO_VERSION = "NOT_ASKED", "today"
# The reasons of a record whose recommendation was not acted on, as it is not what was signed.
UNSIGNED = ("OTHER_MODEL", "OTHER_VERSION")


class Part(msgspec.Struct, omit_defaults=True):
    """One thing that a decision is about: a guarded action, a choice or a candidate."""

    # A call's id or a question's name.
    key: str = WHOLE
    # A guard's is "allow" or "deny". None where the backend was not sure enough, or failed.
    label: str | None = None
    probability: Probability | None = None
    # Only a decided part is acted on. An undecided one may still have a label, as another model's answer has.
    state: Literal["decided", "undecided", "hand_off"] = "decided"

    def __post_init__(self) -> None:
        if self.label is None and self.state != "undecided":
            raise ValueError("A part needs a `label`, unless its `state` is undecided")


class Line(msgspec.Struct, tag_field="type", omit_defaults=True):
    pass


class Record(Line, tag="record"):
    """One decision. A recommendation never shows that anything was executed or prevented."""

    purpose: Name
    version: Name
    mode: Mode
    status: Status
    reason: Short
    elapsed_ms: Milliseconds
    id: Id | None = None
    at: datetime | None = None
    # The id of the application's task.
    run_id: Id | None = None
    scenario: Short | None = None
    model: Short | None = None
    # A label, or a map from question or call to label.
    recommendation: str | dict[str, Any] | None = None
    # P(yes) for a yes/no question; otherwise the probability of the pick.
    probability: Probability | None = None
    input: Any = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    budget_ms: Milliseconds | None = None
    stand_in: StandIn | None = None
    # For a sender that leaves these out, they are guessed from `recommendation` and `reason`.
    kind: DecisionKind | None = None
    parts: list[Part] | None = None
    # What the application does without the model: a label, or a map from part to label.
    baseline: str | dict[str, str] | None = None
    # The application's own fields, such as a trace's id. Those that a line has beside ours are moved here.
    extra: Any = None


class Receipt(Line, tag="receipt"):
    """What really happened to one action. Without a `decision_id` it covers its task's decisions."""

    purpose: Name
    execution: Execution
    decision_id: Id | None = None
    run_id: Id | None = None
    # Tells apart the actions of a decision that covers several.
    call_id: Id | None = None
    # Two executions need two ids: a receipt that repeats an id is taken as sent twice.
    id: Id | None = None
    at: datetime | None = None
    # The option that a router took, or the candidates that a selector kept.
    done: str | list[str] | None = None

    def __post_init__(self) -> None:
        if self.decision_id is None and self.run_id is None:
            raise ValueError("A receipt needs a `decision_id` or a `run_id`")


class Outcome(Line, tag="outcome"):
    """How the whole task ended, and how long its user waited. The two may be sent apart."""

    run_id: Id | None = None
    # For a task that has no id: its one decision.
    purpose: Name | None = None
    decision_id: Id | None = None
    succeeded: bool | None = None
    end_to_end_ms: Milliseconds | None = None

    def __post_init__(self) -> None:
        if self.run_id is None and (self.decision_id is None or self.purpose is None):
            raise ValueError("An outcome needs a `run_id`, or a `purpose` and a `decision_id`")
        if self.succeeded is None and self.end_to_end_ms is None:
            raise ValueError("An outcome needs `succeeded` or `end_to_end_ms`")


class LateInput(Line, tag="input"):
    """The input of a record that was sent without one."""

    purpose: Name
    decision_id: Id
    input: Any


class Dropped(Line, tag="dropped"):
    """How many lines the application has lost since it last said so."""

    purpose: Name
    count: Count
    id: Id | None = None


class SignedBackend(msgspec.Struct):
    """How Evalsite asked a promoted challenger. Compare the address with your own."""

    protocol: str
    # The name that was asked for, which may be an alias of the served model.
    model: str | None
    url: str | None
    # Extra fields of each request.
    options: dict[str, Any]


class ServedPolicy(msgspec.Struct):
    """What an application is to apply. Under ENFORCE it is what was signed off."""

    mode: Mode
    # What to put in each record's `version`. Without a `definition` the application names its own,
    # and this is the one that was signed off: under ENFORCE, any other is undecided.
    version: str | None = None
    definition: Definition | None = None
    # An answer from any other model is undecided. Empty if the signed records named no model.
    served_model: str | None = None
    # The kind of item that the thresholds apply to.
    kind: str | None = None
    thresholds: Thresholds | None = None
    # In place of `thresholds`, for a policy that holds classes back. Those then let nothing through, so that
    # a client that does not know this field automates nothing.
    thresholds_by_class: Thresholds | None = None
    fallback: Fallback | None = None
    # True while no person has chosen the mode. It then does not lower an application's own ENFORCE.
    is_default_mode: bool = False
    backend: SignedBackend | None = None
    # After a promotion: what was signed before. An application that cannot reach the new model enforces this.
    previous: "ServedPolicy | None" = None
    # While a broken limit sends everything to the fallback: what was signed, and must not be acted on.
    suspended: "ServedPolicy | None" = None

    def set_thresholds(self, thresholds: Thresholds) -> None:
        self.thresholds = NO_ANSWER if thresholds.by_class else thresholds
        self.thresholds_by_class = thresholds if thresholds.by_class else None
